"""Where tasks run: the interface of a pool, and the pool of processes on this machine."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor

from reproduction.datasets.sources import cache_folder
from reproduction.files import atomic
from reproduction.running.worker import follow_parent, thread_environment


class Pool(Protocol):
    size: int

    def send(self, key: str, arrays: Mapping[str, np.ndarray]) -> Path | str:
        """Give every worker the arrays, once. Returns what ``execute`` finds them by."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def close(self) -> None:
        """Drop unfinished tasks. Their futures fail or are cancelled."""


class LocalPool:
    """``size`` processes of ``threads`` threads each, which map the same data files into memory."""

    def __init__(self, size: int, threads: int, folder: Path) -> None:
        self.size, self.folder = size, folder
        defaults = {
            "JAX_COMPILATION_CACHE_DIR": str(cache_folder() / "jax"),
            "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # or the first worker takes most of a GPU
        }
        environment = {name: os.environ.get(name, value) for name, value in defaults.items()}
        self.executor = ProcessPoolExecutor(
            size,
            initializer=follow_parent,
            initargs=(os.getpid(),),
            env=environment | thread_environment(threads),
        )

    def send(self, key: str, arrays: Mapping[str, np.ndarray]) -> Path:
        for name, array in arrays.items():
            with atomic(self.folder / key / f"{name}.npy") as scratch:
                np.save(scratch, array)
        return (self.folder / key).resolve()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.executor.submit(function, *arguments)

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)
