"""Which tasks the workers have, and since when. A pool does not tell, but takes them in their order."""

import threading
from itertools import islice
from time import monotonic


class Queue:
    def __init__(self, workers: int) -> None:
        self.workers, self.lock = workers, threading.Lock()
        self.estimates: dict[str, float] = {}
        self.began: dict[str, float] = {}

    def enter(self, key: str, estimate: float) -> None:
        with self.lock:
            self.estimates[key] = estimate
            self._fill()

    def leave(self, key: str) -> None:
        with self.lock:
            del self.estimates[key]
            self._fill()

    def under_way(self) -> list[tuple[float, float]]:
        with self.lock:
            return [(self.estimates[key], monotonic() - began) for key, began in self.began.items()]

    def _fill(self) -> None:
        self.began = {key: self.began.get(key, monotonic()) for key in islice(self.estimates, self.workers)}
