"""What runs in a worker process, on this machine or on a cluster."""

import os
import signal
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from reproduction.errors import DivergenceError, UserError
from reproduction.running.store import cache_folder, code_version

#: The data that this process has been sent, by name.
RECEIVED: dict[str, object] = {}


@dataclass(frozen=True)
class Done:
    """What a task returned or why it diverged, and how long it took."""

    seconds: float
    value: Any = None
    diverged: str | None = None


def thread_environment(threads: int) -> dict[str, str]:
    """The variables that hold a new process's BLAS, Numba and JAX to ``threads`` threads."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    return dict.fromkeys((*names, "NUMBA_NUM_THREADS", "PJRT_NPROC"), str(threads))


def jax_environment() -> dict[str, str]:
    """JAX's settings for memory: the user's, or else none that lets one process take most of a GPU."""
    given = {name: value for name, value in os.environ.items() if name.startswith("XLA_PYTHON_CLIENT_")}
    return {
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    } | given


def set_defaults(environment: Mapping[str, str]) -> None:
    """JAX reads these when it first runs. The process keeps its own, and has its cache on its machine."""
    for name, value in {"JAX_COMPILATION_CACHE_DIR": str(cache_folder() / "jax"), **environment}.items():
        os.environ.setdefault(name, value)


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the command, and end when it ends, even by ``kill -9``."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def timed(call: partial[Any], data: object) -> Done:
    """Run ``call`` with ``data`` as its first argument."""
    started = time.perf_counter()
    try:
        value = call.func(data, *call.args, **call.keywords)
    except DivergenceError as error:
        return Done(time.perf_counter() - started, diverged=str(error))
    return Done(time.perf_counter() - started, value)


def execute(call: partial[Any], data: Path | str, threads: int, expected_code: str) -> Done:
    """``data`` is the file that this command's pool has just written, or a key of ``RECEIVED``."""
    if code_version() != expected_code:
        raise UserError(
            "A worker has other code or library versions than this command. Install the same on both."
        )
    with threadpool_limits(threads):
        return timed(call, joblib.load(data, mmap_mode="r") if isinstance(data, Path) else RECEIVED[data])
