"""Running tasks in the caller's own process, with the threads that it has."""

import time
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from reproduction.running.runner import Task, name_of
from reproduction.running.store import Result, Store


class InlineRunner:
    """One task after another. With a ``store``, finished ones are kept and never run again."""

    def __init__(
        self,
        backend: str,
        store: Store | None = None,
        on_done: Callable[[float, float | None], None] = lambda planned, spent: None,
    ) -> None:
        self.backend, self.store, self.on_done = backend, store, on_done
        self._arrays: dict[str, Mapping[str, np.ndarray]] = {}

    def share(self, arrays: Mapping[str, np.ndarray]) -> str:
        key = name_of(arrays)
        self._arrays[key] = arrays
        return key

    def run(self, tasks: Iterable[Task]) -> list[Result]:
        return [self._result(task) for task in tasks]

    def _result(self, task: Task) -> Result:
        arguments = {**task.arguments, "backend": self.backend}
        key = self.store.key(task.function, {"data": task.data, "arguments": arguments}) if self.store else ""
        if self.store and (stored := self.store.load(key)) is not None:
            self.on_done(task.planned, None)
            return stored
        started = time.perf_counter()
        made = task.function(self._arrays[task.data], **arguments)
        seconds = time.perf_counter() - started
        result = {name: np.asarray(value) for name, value in {**made, "seconds": seconds}.items()}
        if self.store:
            self.store.save(key, result)
        self.on_done(task.planned, seconds)
        return result
