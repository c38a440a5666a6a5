import os
import shutil
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from reproduction.models.backends import resolve_backend
from reproduction.running.pools import Pool
from reproduction.running.runner import Runner
from reproduction.running.store import Store


def pytest_configure():
    """The workers share a GPU, of which JAX would give the first three quarters."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def pytest_make_parametrize_id(val, argname):
    """Parallel workers must agree on the tests' names, and an archive's bytes hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets named by REPRODUCTION_DATA; a test that needs it skips without."""
    folder = os.environ.get("REPRODUCTION_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set REPRODUCTION_DATA to a folder of real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Downloads and parsed data stay out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPRODUCTION_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """The tests run in parallel, and threads that wait for a busy core would slow them all."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("OMP_NUM_THREADS", "1")
        yield


class NotingPool(Pool):
    """Runs tasks in this process, and notes each one's data and other arguments."""

    def __init__(self):
        self.calls = []

    def submit(self, call, sent):
        self.calls.append((sent, *call.args))
        return super().submit(call, sent)


@pytest.fixture
def new_runner(tmp_path_factory):
    """Makes runners that start no process and share no stored result."""
    return lambda: Runner(resolve_backend("auto"), NotingPool(), Store(tmp_path_factory.mktemp("store")))


@pytest.fixture
def copy_of_the_code(tmp_path):
    """A folder in which the packages may be edited."""
    for package in ("reproduction", "lbptop", "paper_tables"):
        shutil.copytree(Path(__file__).parents[1] / package, tmp_path / package)
    return tmp_path
