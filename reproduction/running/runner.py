"""The runner that experiments hand their tasks to."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from reproduction.files import digest
from reproduction.running.pools import Pool
from reproduction.running.store import Result, Store, code_version
from reproduction.running.worker import execute

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Task:
    """``function(arrays, backend=..., **arguments)``, which must depend on nothing else.

    ``data`` comes from :meth:`Runner.share`. ``planned`` is the expected time in seconds, for the progress.
    """

    function: Callable[..., Mapping[str, Any]]
    data: str
    arguments: Mapping[str, Any]
    planned: float = 0.0


class Runs(Protocol):
    """What a procedure needs of :class:`Runner`."""

    def share(self, arrays: Mapping[str, np.ndarray]) -> str: ...

    def run(self, tasks: Iterable[Task]) -> list[Result]: ...


def name_of(arrays: Mapping[str, np.ndarray]) -> str:
    return digest(np.array(list(arrays)), *arrays.values())[:32]


class Runner:
    """Runs each distinct task once, and stores its result the moment it arrives.

    Every task gets the same number of threads wherever it runs, and results come back in the order asked
    for. So no outcome depends on the number of workers or on which of them finishes first.
    """

    def __init__(
        self,
        pool: Pool,
        store: Store,
        backend: str,
        threads: int = 1,
        on_done: Callable[[float, float | None], None] = lambda planned, spent: None,
    ) -> None:
        self.pool, self.store, self.backend, self.threads = pool, store, backend, threads
        self.on_done = on_done
        #: The seconds that each task used here took, whenever it ran.
        self.seconds: dict[str, float] = {}
        #: For the tasks that ran now, the part of that which went into epochs.
        self.training_seconds: dict[str, float] = {}
        self._arrays: dict[str, Mapping[str, np.ndarray]] = {}
        self._sent: dict[str, Any] = {}
        self._running: dict[str, Future[Result]] = {}
        self._lock = threading.Lock()

    def share(self, arrays: Mapping[str, np.ndarray]) -> str:
        """Name some arrays by their content. They travel to the workers only if a task needs them."""
        key = name_of(arrays)
        self._arrays[key] = arrays
        return key

    def run(self, tasks: Iterable[Task]) -> list[Result]:
        """The results of ``tasks``, in their order. Several threads may call this at once."""
        return [future.result() for future in [self._start(task) for task in tasks]]

    def each(self, function: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """``map``, with a thread for each item, so that the tasks of all of them fill the workers."""
        items = list(items)
        threads = ThreadPoolExecutor(max(len(items), 1))
        try:
            futures = [threads.submit(function, item) for item in items]
            for future in as_completed(futures):
                future.result()  # the first error ends the run at once
            return [future.result() for future in futures]
        finally:
            threads.shutdown(wait=False)

    def _start(self, task: Task) -> Future[Result]:
        arguments = {**task.arguments, "backend": self.backend}
        key = self.store.key(
            task.function, {"data": task.data, "threads": self.threads, "arguments": arguments}
        )
        with self._lock:
            if (running := self._running.get(key)) is not None:
                self.on_done(task.planned, None)
                return running
            outcome: Future[Result] = Future()
            if (stored := self.store.load(key)) is not None:
                self.seconds[key] = float(stored["seconds"])
                self.on_done(task.planned, None)
                outcome.set_result(stored)
                return outcome
            if task.data not in self._sent:
                self._sent[task.data] = self.pool.send(task.data, self._arrays[task.data])
            call = (
                task.function,
                self._sent[task.data],
                arguments,
                self.threads,
                code_version(task.function),
            )
            submitted = self.pool.submit(execute, *call)
            self._running[key] = outcome
        submitted.add_done_callback(partial(self._finish, key, task.planned, outcome))
        return outcome

    def _finish(self, key: str, planned: float, outcome: Future[Result], submitted: Future[Result]) -> None:
        try:
            result = submitted.result()
            self.store.save(key, result)
        except BaseException as error:  # a cancellation too: it must reach whoever waits for the outcome
            outcome.set_exception(error)
            return
        self.seconds[key] = float(result["seconds"])
        self.training_seconds[key] = float(result["training_seconds"])
        self.on_done(planned, self.seconds[key])
        del self._running[key]
        outcome.set_result(result)


class Metered:
    """A view of a runner that adds up the seconds of the distinct tasks that go through it."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._seconds: dict[str, float] = {}

    def share(self, arrays: Mapping[str, np.ndarray]) -> str:
        return self.runner.share(arrays)

    def run(self, tasks: Iterable[Task]) -> list[Result]:
        tasks = list(tasks)
        results = self.runner.run(tasks)
        self._seconds |= {repr(t): float(result["seconds"]) for t, result in zip(tasks, results, strict=True)}
        return results

    @property
    def seconds(self) -> float:
        return sum(self._seconds.values())
