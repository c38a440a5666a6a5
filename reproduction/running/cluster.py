"""A pool of workers on Dask distributed. This module needs the ``cluster`` extra."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from distributed import Client, KilledWorker, WorkerPlugin
from distributed.client import ClosedClientError
from distributed.comm import CommClosedError

from reproduction.errors import UserError
from reproduction.running.pools import Pool
from reproduction.running.store import code_version
from reproduction.running.worker import RECEIVED, Done, execute, jax_environment, set_defaults

R = TypeVar("R")


@contextmanager
def _workers_alive() -> Iterator[None]:
    """Dask gives up on a task that has lost several workers, and on all if it loses its scheduler."""
    try:
        yield
    except (KilledWorker, CommClosedError, CancelledError, ClosedClientError) as error:
        raise BrokenExecutor(str(error)) from None


class SharedData(WorkerPlugin):
    """Dask gives a plug-in to every worker once, also to one that joins or restarts later."""

    def __init__(self, name: str, data: object, environment: dict[str, str]) -> None:
        self.name, self.data, self.environment = name, data, environment

    def setup(self, worker: Any) -> None:
        set_defaults(self.environment)
        RECEIVED[self.name] = self.data

    def teardown(self, worker: Any) -> None:
        RECEIVED.pop(self.name, None)


class ClusterPool(Pool):
    """The workers of the scheduler at ``address``. Dask runs a lost worker's task again elsewhere."""

    def __init__(self, address: str, threads: int = 1) -> None:
        try:
            self.client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
        try:
            self.client.wait_for_workers(1, timeout=60)
        except TimeoutError:
            self.client.close()
            raise UserError(
                f"The scheduler at {address} has no workers: run `dask worker {address}`."
            ) from None
        self.size, self.threads = sum(self.client.nthreads().values()), threads
        self.executor = self.client.get_executor(pure=False)
        self.plugins: list[str] = []
        self.environment = jax_environment() | {"PJRT_NPROC": str(threads)}

    def ask(self, question: Callable[[], R]) -> set[R]:
        """The answers of all the workers."""
        with _workers_alive():
            self.client.run(set_defaults, self.environment)
            return set(self.client.run(question).values())

    def send(self, key: str, data: object) -> str:
        # Its own name, so that another command on the cluster does not take the same data away when it ends.
        self.plugins.append(f"reproduction-{key}-{uuid.uuid4().hex}")
        with _workers_alive():
            self.client.register_plugin(SharedData(self.plugins[-1], data, self.environment))
        return self.plugins[-1]

    def submit(self, call: partial[Any], sent: Any) -> Future[Done]:
        outcome: Future[Done] = Future()

        def pass_on(submitted: Future[Done]) -> None:
            try:
                with _workers_alive():
                    outcome.set_result(submitted.result())
            except BaseException as error:  # it must reach whoever waits for the outcome
                outcome.set_exception(error)

        with _workers_alive():
            self.executor.submit(execute, call, sent, self.threads, code_version()).add_done_callback(pass_on)
        return outcome

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        if self.client.status == "running":
            for name in self.plugins:
                with suppress(OSError, KeyError, ValueError):  # a worker that has just died holds no data
                    self.client.unregister_worker_plugin(name)
        self.client.close()
