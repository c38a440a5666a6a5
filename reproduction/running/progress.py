"""Progress with the time left: a bar on a terminal, and plain lines anywhere else."""

import sys
import threading
import time
from collections.abc import Callable

from tqdm import tqdm

LINE_INTERVAL = 30.0


def duration(seconds: float) -> str:
    """A rough length of time, in the unit a person would use."""
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    """Follows work that is estimated at ``estimate`` seconds of one core, on ``workers`` workers.

    The time left is the estimate for the unfinished tasks, scaled by how the finished ones kept to theirs,
    and until then by the machine's ``pace``.
    ``under_way`` may be set to tell the estimate of each task that a worker has, and for how long it has run.
    """

    def __init__(self, title: str, estimate: float, workers: int, pace: float = 1.0) -> None:
        self.title, self.estimate, self.workers, self.pace = title, estimate, workers, pace
        self.done = self.reused = self.diverged = 0
        self.estimate_left, self.fresh_estimate, self.fresh_spent = estimate, 0.0, 0.0
        self.under_way: Callable[[], list[tuple[float, float]]] | None = None
        self.started = self.last_line = self.last_done = time.monotonic()
        layout = "{desc} |{bar}| {percentage:3.0f}%"
        self.bar = tqdm(desc=title, total=100, bar_format=layout, disable=None, leave=False)
        self.lock, self.closed = threading.Lock(), threading.Event()
        self.ticker = threading.Thread(target=self._tick, daemon=True)
        self.ticker.start()

    def revise(self, seconds: float) -> None:
        """Add to the estimate, or take from it, as the sizes of a task become known."""
        with self.lock:
            self.estimate += seconds
            self.estimate_left += seconds

    def advance(self, estimate: float, spent: float | None) -> None:
        """Count a finished task. ``spent`` is None for one whose result was already there."""
        with self.lock:
            self.done, self.last_done = self.done + 1, time.monotonic()
            self.estimate_left -= estimate
            if spent is None:
                self.reused += 1
            else:
                self.fresh_estimate += estimate
                self.fresh_spent += spent

    def count_divergence(self) -> None:
        with self.lock:
            self.diverged += 1

    @property
    def _slowness(self) -> float:
        trust = 0.05 * self.estimate + 1e-9  # the first few tasks, which also compile, must not swing it
        return (self.fresh_spent + trust * self.pace) / (self.fresh_estimate + trust)

    def seconds_left(self, elapsed: float) -> float:
        """The workers share the work, but not a single task. Unless it is known, each has an even part."""
        left, workers, slowness = max(self.estimate_left, 0), self.workers, self._slowness
        even = [(left / workers, max(elapsed - self.fresh_spent / workers, 0))] * workers
        tasks = self.under_way() if self.under_way else even
        rests = [max(slowness * estimate - run, 0) for estimate, run in tasks]
        waiting = slowness * max(left - sum(estimate for estimate, _ in tasks), 0)
        return max([(waiting + sum(rests)) / workers, *rests])

    def outlook(self, elapsed: float) -> str:
        """Work may outlast the estimate, as on a slow core."""
        left, silence = self.seconds_left(elapsed), self.started + elapsed - self.last_done
        if left < 1e-6 or silence > self._slowness * self.estimate_left:
            return "longer than estimated"
        return f"about {duration(left)} left"

    def _tally(self, elapsed: float) -> str:
        done = f"{self.title}: {self.done} task{'' if self.done == 1 else 's'} done in {duration(elapsed)}"
        return f"{done}, {self.diverged} diverged" if self.diverged else done

    def _tick(self) -> None:
        while not self.closed.wait(0.5):
            now = time.monotonic()
            elapsed = now - self.started
            text = f"{self._tally(elapsed)}, {self.outlook(elapsed)}"
            if not self.bar.disable:
                share = elapsed / (elapsed + self.seconds_left(elapsed))
                # The bar never goes back, so a hopeful estimate may not take it far past the finished work.
                cap = min(100 * (1.25 - self.estimate_left / (self.estimate + 1e-9)), 99)
                self.bar.n = max(self.bar.n, min(100 * share, cap))
                self.bar.set_description_str(text)
            elif now - self.last_line >= LINE_INTERVAL:
                self.last_line = now
                print(text, file=sys.stderr, flush=True)

    def close(self) -> None:
        self.closed.set()
        self.ticker.join()
        self.bar.close()
        print(f"{self._tally(time.monotonic() - self.started)} ({self.reused} reused).", file=sys.stderr)
