"""A pool of workers on Dask distributed. This module needs the ``cluster`` extra."""

import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any

import numpy as np
from distributed import Client, WorkerPlugin

from reproduction.errors import UserError
from reproduction.running.worker import RECEIVED


class SharedArrays(WorkerPlugin):
    """Dask gives a plug-in to every worker once, also to one that joins or restarts later."""

    def __init__(self, name: str, arrays: Mapping[str, np.ndarray]) -> None:
        self.name, self.arrays = name, arrays

    def setup(self, worker: Any) -> None:
        RECEIVED[self.name] = self.arrays

    def teardown(self, worker: Any) -> None:
        RECEIVED.pop(self.name, None)


class ClusterPool:
    """The workers of the scheduler at ``address``. Dask runs a lost worker's task again elsewhere."""

    def __init__(self, address: str) -> None:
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
        self.size = sum(self.client.nthreads().values())
        self.executor = self.client.get_executor(pure=False)
        self.plugins: list[str] = []

    def send(self, key: str, arrays: Mapping[str, np.ndarray]) -> str:
        # Its own name, so that another command on the cluster does not take the same data away when it ends.
        self.plugins.append(f"reproduction-{key}-{uuid.uuid4().hex}")
        self.client.register_plugin(SharedArrays(self.plugins[-1], arrays))
        return self.plugins[-1]

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self.executor.submit(function, *arguments)

    def close(self) -> None:
        self.executor.shutdown(wait=False)
        if self.client.status == "running":
            for name in self.plugins:
                self.client.unregister_worker_plugin(name)
        self.client.close()
