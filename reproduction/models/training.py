"""The one training loop. Pre-training, fine-tuning and scoring differ only in their compiled step."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import ceil
from typing import ClassVar

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.models.programs import Block, Program
from reproduction.models.rows import BLOCK_VALUES, Rows

#: A sigmoid unit is saturated long before a weight reaches this.
WEIGHT_LIMIT = 1e4
#: Feeds by name: numbers, or functions of the step's number.
Scalars = dict[str, float | Callable[[np.ndarray], np.ndarray]]


def initial_weights(inputs: int, units: int, rng: np.random.Generator, gain: float = 4.0) -> np.ndarray:
    """Uniform in ±gain·√(6 / (inputs + units)); 4 is the gain for sigmoid units."""
    bound = np.float32(gain * np.sqrt(6 / (inputs + units)))
    return (2 * rng.random((inputs, units), dtype=np.float32) - 1) * bound


class Loop:
    """Feeds minibatches to a compiled step, and holds the step's state.

    ``tables`` are the feeds with a row for each sample. ``draws`` are the random feeds, each with its
    generator and width. NumPy makes them, so that every backend sees the same noise. An epoch visits
    ``length`` rows, which are by default those of the tables.
    """

    #: The time that all loops of this process have spent in their epochs.
    seconds: ClassVar[float] = 0.0

    def __init__(
        self,
        program: Program,
        state: Sequence[np.ndarray],
        tables: Mapping[str, Rows],
        scalars: Scalars,
        batch_size: int,
        draws: Mapping[str, tuple[Callable[..., np.ndarray], int]] | None = None,
        length: int | None = None,
    ) -> None:
        self.program, self.scalars, self.draws = program, scalars, draws or {}
        self.steps = 0
        self.state = program.start(state)
        self.tables = {name: program.place(rows) for name, rows in tables.items()}
        self.rows = length or len(tables["x"])
        width = max([tables["x"].shape[1], *(columns for _, columns in self.draws.values())])
        self.batch_size = min(batch_size, self.rows)
        # An epoch goes in equal blocks of batches: memory stays bounded.
        self.batches = ceil(self.rows / self.batch_size)
        blocks = min(self.batches, ceil(self.rows * width / BLOCK_VALUES))
        self.block = ceil(self.batches / blocks)

    def _blocks(self, order: np.ndarray) -> Iterator[Block]:
        """A short last batch is padded with rows that weigh nothing."""
        for start in range(0, self.rows, self.block * self.batch_size):
            index = order[start : start + self.block * self.batch_size]
            shape = (count := ceil(len(index) / self.batch_size), self.batch_size)
            real = (np.arange(count * self.batch_size) < len(index)).reshape(shape).astype(np.float32)
            feeds = {"rows": real.sum(axis=1), "share": real / real.sum(axis=1, keepdims=True)}
            steps, self.steps = self.steps + np.arange(count), self.steps + count
            for name, value in self.scalars.items():
                feeds[name] = np.full(count, value(steps) if callable(value) else value, np.float32)
            for name, (draw, columns) in self.draws.items():
                feeds[name] = draw((self.block, self.batch_size, columns), dtype=np.float32)[:count]
            yield Block(np.resize(index, shape), feeds)

    def epoch(self, order: np.ndarray) -> None:
        """Visit each row once, in ``order``."""
        started = time.perf_counter()
        self.state = self.program.epoch(self.state, self.tables, self._blocks(order))
        Loop.seconds += time.perf_counter() - started

    def train_epoch(self, rng: np.random.Generator, what: str, remedy: str, parts: int | None = None) -> None:
        """One shuffled epoch. It raises :class:`DivergenceError` if it ruins the state's first ``parts``."""
        self.epoch(rng.permutation(self.rows))
        self.check(what, remedy, parts)

    def check(self, what: str, remedy: str, parts: int | None = None) -> None:
        # On the host, since JAX would compile max and min for each new shape.
        for part in map(np.asarray, self.state[:parts]):
            largest = max(float(part.max()), -float(part.min()))
            if not largest < (WEIGHT_LIMIT if part.ndim == 2 else np.inf):
                raise DivergenceError(f"{what} diverged: the weights overflowed. {remedy}")

    def snapshot(self, parts: int) -> list[np.ndarray]:
        """A copy of the first ``parts`` arrays of the state."""
        return [np.array(part) for part in self.state[:parts]]
