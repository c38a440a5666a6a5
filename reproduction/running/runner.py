"""The runner that every procedure hands its tasks to."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from copy import copy
from dataclasses import dataclass, make_dataclass
from functools import cache, partial
from typing import Any, Generic, Self, TypeVar, get_type_hints

from reproduction.errors import DivergenceError
from reproduction.running.pools import Pool
from reproduction.running.queue import Queue
from reproduction.running.store import Store, key_of
from reproduction.running.worker import Done

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Task(Generic[R]):
    """A call whose result depends on its arguments alone, and its ``estimate`` in seconds, for the progress.

    The first argument is the data, which travels to each worker once. The function's return annotation tells
    the store how to read the result back. ``unforeseen`` is by how much the estimate exceeds what the command
    planned for this task, before it knew the task's sizes.
    """

    call: partial[R]
    estimate: float = 0.0
    unforeseen: float = 0.0


@cache
def _done_with(function: Callable[..., Any]) -> type:
    value = ("value", get_type_hints(function)["return"], None)
    return make_dataclass("Done", [value], bases=(Done,), frozen=True)


class Runner:
    """Runs each distinct task once. With a ``store``, it keeps each result the moment it arrives.

    Every task gets the same number of threads wherever it runs, and results come back in the order asked
    for. So no outcome depends on the number of workers or on which of them finishes first. The ``device``
    that the ``backend`` runs on is part of each key. ``on_done`` hears of a task's estimate only once,
    and ``on_start`` of its unforeseen part. ``on_diverged`` hears of each training that diverges in this run.
    """

    def __init__(
        self,
        backend: str,
        pool: Pool | None = None,
        store: Store | None = None,
        on_done: Callable[[float, float | None], None] = lambda estimate, spent: None,
        device: str = "",
        on_start: Callable[[float], None] = lambda unforeseen: None,
        on_diverged: Callable[[], None] = lambda: None,
    ) -> None:
        self.backend, self.pool, self.store, self.on_done = backend, pool or Pool(), store, on_done
        self.device, self.on_start, self.on_diverged = device, on_start, on_diverged
        self._meters: list[dict[str, float]] = [{}]
        # Each key stands beside its data, which keeps that data's id from being used again.
        self._keys: dict[int, tuple[str, object]] = {}
        self._sent: dict[str, object] = {}
        self._running: dict[str, Future[Done]] = {}
        self._asked: set[str] = set()
        self._queue = Queue(self.pool.size)
        self._lock = threading.Lock()

    def metered(self) -> Self:
        """The same runner, with ``seconds`` of its own."""
        view = copy(self)
        view._meters = [*self._meters, {}]
        return view

    @property
    def seconds(self) -> float:
        """What the distinct tasks that were asked for took, whenever they ran."""
        return sum(self._meters[-1].values())

    def under_way(self) -> list[tuple[float, float]]:
        """The estimate of each task that a worker has, and the seconds for which it has run."""
        return self._queue.under_way()

    def attempt(self, tasks: Iterable[Task[R]]) -> list[R | DivergenceError]:
        """The results of ``tasks``, in their order. Several threads may call this at once."""
        results: list[R | DivergenceError] = []
        for key, future in [self._start(task) for task in tasks]:
            done = future.result()
            for meter in self._meters:
                meter[key] = done.seconds
            results.append(DivergenceError(done.diverged) if done.diverged else done.value)
        return results

    def run(self, tasks: Iterable[Task[R]]) -> list[R]:
        """The same, but a task that diverged raises its error."""
        return [require(result) for result in self.attempt(tasks)]

    def call(self, call: partial[R], estimate: float = 0.0) -> R:
        """The result of a single task."""
        return self.run([Task(call, estimate)])[0]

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

    def _start(self, task: Task[R]) -> tuple[str, Future[Done]]:
        function, (data, *arguments) = task.call.func, task.call.args
        with self._lock:
            if id(data) not in self._keys:
                self._keys[id(data)] = key_of(data), data
            name = self._keys[id(data)][0]
            key = key_of(function, name, arguments, task.call.keywords, self.pool.threads, self.device)
            outcome: Future[Done] = Future()
            estimate, unforeseen = (0.0, 0.0) if key in self._asked else (task.estimate, task.unforeseen)
            self._asked.add(key)
            self.on_start(unforeseen)
            if running := self._running.get(key):
                outcome = running
            elif self.store and (stored := self.store.load(key, _done_with(function))):
                outcome.set_result(stored)
            else:
                if name not in self._sent:
                    self._sent[name] = self.pool.send(name, data)
                self._queue.enter(key, estimate)
                submitted = self.pool.submit(
                    partial(function, *arguments, **task.call.keywords), self._sent[name]
                )
                self._running[key] = outcome
                submitted.add_done_callback(partial(self._finish, key, estimate))
                return key, outcome
        self.on_done(estimate, None)
        return key, outcome

    def _finish(self, key: str, estimate: float, submitted: Future[Done]) -> None:
        outcome = self._running[key]
        self._queue.leave(key)
        try:
            done = submitted.result()
            if self.store:
                self.store.save(key, done)
        except BaseException as error:  # a cancellation too: it must reach whoever waits for the outcome
            outcome.set_exception(error)
            return
        if done.diverged:  # it ended early, which says nothing of the machine's pace
            self.on_start(done.seconds - estimate)
            estimate = done.seconds
            self.on_diverged()
        self.on_done(estimate, done.seconds)
        del self._running[key]
        outcome.set_result(done)


def require(result: R | DivergenceError) -> R:
    if isinstance(result, DivergenceError):
        raise result
    return result
