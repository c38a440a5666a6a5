"""Where tasks run: in the caller's own process, or in processes on this machine."""

import os
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

import joblib
from joblib.externals.loky import ProcessPoolExecutor

from reproduction.files import atomic
from reproduction.running.store import code_version
from reproduction.running.worker import (
    Done,
    execute,
    follow_parent,
    jax_environment,
    set_defaults,
    thread_environment,
    timed,
)


class Pool:
    """Runs each task at once in the caller's process, with the threads that it has."""

    size, threads = 1, 0

    def send(self, key: str, data: object) -> Any:
        """Give every worker the data, once. Returns what :meth:`submit` finds it by."""
        return data

    def submit(self, call: partial[Any], sent: Any) -> Future[Done]:
        future: Future[Done] = Future()
        future.set_result(timed(call, sent))
        return future

    def close(self) -> None:
        """Drop unfinished tasks. Their futures fail or are cancelled."""


class LocalPool(Pool):
    """``size`` processes of ``threads`` threads each, which map the same data files into memory."""

    def __init__(self, size: int, threads: int, folder: Path) -> None:
        self.size, self.threads, self.folder = size, threads, folder
        set_defaults(jax_environment())  # the workers inherit them
        self.executor = ProcessPoolExecutor(
            size, initializer=follow_parent, initargs=(os.getpid(),), env=thread_environment(threads)
        )

    def send(self, key: str, data: object) -> Path:
        with atomic(self.folder / f"{key}.data") as scratch:
            joblib.dump(data, scratch)
        return (self.folder / f"{key}.data").resolve()

    def submit(self, call: partial[Any], sent: Any) -> Future[Done]:
        return self.executor.submit(execute, call, sent, self.threads, code_version())

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)
