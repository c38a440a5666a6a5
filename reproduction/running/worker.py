"""What runs in a worker process, on this machine or on a cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from reproduction.errors import UserError
from reproduction.models.training import Loop
from reproduction.running.store import Result, code_version

#: The arrays that a cluster's worker has been sent, by the name of their plug-in.
RECEIVED: dict[str, Mapping[str, np.ndarray]] = {}


def thread_environment(threads: int) -> dict[str, str]:
    """The variables that hold a new process's BLAS, Numba and JAX to ``threads`` threads."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
    return dict.fromkeys((*names, "NUMBA_NUM_THREADS", "PJRT_NPROC"), str(threads))


def follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the command, and end when it ends, even by ``kill -9``."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def execute(
    function: Callable[..., Mapping[str, Any]],
    data: Path | str,
    arguments: Mapping[str, Any],
    threads: int,
    expected_code: str,
) -> Result:
    """Call ``function(arrays, **arguments)``. ``data`` is a folder of NPY files or a key of ``RECEIVED``."""
    if code_version(function) != expected_code:
        raise UserError(
            "A worker has other code or library versions than this command. Install the same on both."
        )
    if isinstance(data, Path):
        arrays: Mapping[str, np.ndarray] = {p.stem: np.load(p, mmap_mode="r") for p in data.glob("[!.]*.npy")}
    else:
        arrays = RECEIVED[data]
    os.environ.setdefault("PJRT_NPROC", str(threads))  # read when JAX first runs
    started, trained = time.perf_counter(), Loop.seconds
    with threadpool_limits(threads):
        result = {name: np.asarray(value) for name, value in function(arrays, **arguments).items()}
    times = {"seconds": time.perf_counter() - started, "training_seconds": Loop.seconds - trained}
    return result | {name: np.asarray(value) for name, value in times.items()}
