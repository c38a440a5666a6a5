"""A search on a real Dask cluster on loopback."""

import json
import os
import signal
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial

import pytest

from reproduction import table2
from reproduction.datasets.mnist import load_digits
from reproduction.errors import UserError
from reproduction.experiments.pso_msda import Swarm, search
from reproduction.models.backends import resolve_backend
from reproduction.running.runner import Runner
from reproduction.running.store import Store
from reproduction.search.space import Ranges

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
cluster = pytest.importorskip("reproduction.running.cluster")

X = load_digits().train.X
OPTIONS = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
SWARM = Swarm(particles=6, generations=4, epochs=10, ranges=Ranges(units=(10, 60)))


def test_a_worker_killed_mid_search_changes_nothing(new_runner, tmp_path):
    expected = search(new_runner(), X, 2, SWARM, 0)
    with (
        distributed.LocalCluster(**OPTIONS) as local,
        closing(cluster.ClusterPool(local.scheduler_address)) as pool,
    ):
        victim, _ = pool.client.run(os.getpid).values()
        finished = []

        def on_done(estimate, spent):
            finished.append(spent)
            if len(finished) == 7:  # the second generation is under way
                os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))

        runner = Runner(resolve_backend("auto"), pool, Store(tmp_path), on_done=on_done)
        assert search(runner, X, 2, SWARM, 0) == expected
        assert victim not in pool.client.run(os.getpid).values()
        assert len(pool.plugins) == 1  # the data went out once, for all 24 tasks


def without_a_compiler():
    from reproduction.models import backends

    backends.installed_backends = lambda: ["jax", "numba"]


def test_the_workers_choose_the_backend_and_get_the_memory_settings(tmp_path, monkeypatch, capsys):
    jax = pytest.importorskip("jax")
    names = "XLA_PYTHON_CLIENT_PREALLOCATE", "XLA_PYTHON_CLIENT_MEM_FRACTION"
    monkeypatch.delenv(names[0], raising=False)
    with distributed.LocalCluster(**OPTIONS) as local, distributed.Client(local) as client:
        monkeypatch.setenv(names[1], ".25")
        flags = ["--dataset", "digits", "--budget", "smoke", "--models", "human-1", "--out", str(tmp_path)]
        flags += ["--scheduler", local.scheduler_address]
        if resolve_backend("auto") == "c":
            client.run(without_a_compiler, workers=list(client.nthreads())[:1])
            assert table2.main(flags) == 2
            assert "would use c and jax" in capsys.readouterr().err
        client.run(without_a_compiler)
        assert table2.main(flags) == 0
        assert (
            list(client.run(lambda: [os.environ[name] for name in names]).values()) == [["false", ".25"]] * 2
        )
    provenance = json.loads((tmp_path / "sui2017/table2.json").read_bytes())["provenance"]
    assert provenance["backend"] == "jax"
    assert provenance["device"] == f"{jax.devices()[0].device_kind}, JAX {jax.__version__}"


def test_a_bad_address_is_named():
    with pytest.raises(UserError, match="No Dask scheduler answers at nonsense://"):
        cluster.ClusterPool("nonsense://127.0.0.1")


def test_a_task_that_kills_its_workers_ends_as_a_local_one_does(monkeypatch):
    monkeypatch.setattr(cluster, "execute", lambda *given: os._exit(1))
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        distributed.LocalCluster(**OPTIONS | {"n_workers": 1}) as local,
        closing(cluster.ClusterPool(local.scheduler_address)) as pool,
        pytest.raises(BrokenExecutor),
    ):
        pool.submit(partial(len), pool.send("data", X)).result()
