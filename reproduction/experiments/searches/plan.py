"""The stacks that the study's searches choose from, and what training one costs.

Times here are estimates from the model of time, so a search does the same work on every machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import sqrt
from typing import Self

import numpy as np

from reproduction.models.settings import Finetuning, Stack
from reproduction.running import timing
from reproduction.search.space import Choice, rounded

#: What no search chooses. Gaussian noise needs no product of its own, and suits any input.
MSDA = Stack(kind="mdae", cost="ce", noise_model="gaussian", optimizer="adam")
#: Each range is cut into this many equal ratios, so that stacks that hardly differ are the same stack.
STEPS = 16
#: The σ of the noise above layer 1, whose inputs are sigmoid codes whatever the data.
CODE_NOISE = (0.1, 3.0)
MAX_UNITS, MIN_UNITS = 2048, 16
#: The time limit must pay for this many of the widest two-layer stacks.
WIDEST_CANDIDATES = 8
#: The epochs that each stage adds to every layer, and the epochs of the probe after it. A first stage of
#: one epoch would be cheaper, but its ranks say little about the last.
STAGE_EPOCHS, PROBE_EPOCHS = (3, 6), (2, 4)
STAGES = len(STAGE_EPOCHS)


def _on_log_scale(share: float, limits: tuple[float, float]) -> float:
    low, high = limits
    return rounded(low * (high / low) ** (round(share * STEPS) / STEPS))


@dataclass(frozen=True)
class Cube:
    """The lowest and highest width, σ in layer 1 and learning rate, and the depths to choose from."""

    units: tuple[int, int]
    noise: tuple[float, float]
    learning_rate: tuple[float, float]
    depths: tuple[int, ...] = (1, 2, 3)

    @property
    def dimensions(self) -> int:
        return 2 + 2 * max(self.depths)

    @property
    def start(self) -> np.ndarray:
        """Where a search begins: in the middle of each range, but wide, since width seldom hurts."""
        return np.array([0.5, 0.5, *[0.75, 0.5] * max(self.depths)])

    def _depth(self, share: np.ndarray) -> np.ndarray:
        return np.take(self.depths, (share * len(self.depths)).astype(int), mode="clip")

    def coordinates(self, positions: np.ndarray) -> np.ndarray:
        """Points that are near if their stacks are alike. Upper layers count half, and absent ones not."""
        depths, points = self._depth(positions[:, :1]), positions - 0.5
        layers = np.arange(max(self.depths)).repeat(2)
        weights = np.where(layers, 0.5, 1) * (layers < depths)
        return np.hstack([depths / 4, points[:, 1:2], points[:, 2:] * weights])

    def choice(self, position: np.ndarray) -> Choice:
        """``position`` is the depth, the rate, and then each layer's width and noise, all in [0, 1]."""
        depth = self._depth(position[:1]).item()
        widths, (first, *upper) = position[2 : 2 + 2 * depth].reshape(depth, 2).T
        units = tuple(round(_on_log_scale(share, self.units)) for share in widths)
        noise = _on_log_scale(first, self.noise), *(_on_log_scale(share, CODE_NOISE) for share in upper)
        return Choice(units, noise, _on_log_scale(position[1], self.learning_rate))


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 32, 8, 128))


def pretraining_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    return timing.pretraining_seconds(widths, rows, epochs, batch_size(rows), "adam")


def finetuning_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    return timing.finetuning_seconds(widths, rows, epochs, batch_size(rows), "adam")


@dataclass(frozen=True)
class Plan:
    """A search of so many ``seconds`` on some data. ``spread`` is the root mean variance of a column."""

    seconds: float
    rows: int
    inputs: int
    spread: float

    @classmethod
    def of(cls, seconds: float, X: np.ndarray) -> Self:
        spread = sqrt(X[:1000].var(axis=0, dtype=float).mean())
        return cls(seconds, len(X), X.shape[1], max(rounded(spread, 2), 0.001))

    @property
    def candidates(self) -> int:
        """The most candidates. With few rows, more would only fit the noise of the validation rows."""
        return max(3, self.rows // 4)

    @property
    def pace(self) -> float:
        """Adam moves every weight alike, so a unit with many varying inputs needs a lower rate."""
        return min(1.0, 7 / (self.spread * sqrt(self.inputs)))

    @property
    def cube(self) -> Cube:
        units = int(np.clip(4 * self.inputs, 128, MAX_UNITS))
        while units > MIN_UNITS and self.cost([units, units]) > self.seconds / WIDEST_CANDIDATES:
            units = max(MIN_UNITS, int(0.95 * units))
        noise, rate = (0.4 * self.spread, 12 * self.spread), (0.003 * self.pace, 0.2 * self.pace)
        return Cube((max(8, units // 16), units), noise, rate)

    @property
    def probe(self) -> Finetuning:
        batch = batch_size(self.rows)
        return Finetuning(epochs=1, learning_rate=0.02 * self.pace, input_noise=self.spread, batch_size=batch)

    def stack(self, choice: Choice) -> Stack:
        """A candidate, as the search trains it."""
        return replace(choice.stack(MSDA), epochs=sum(STAGE_EPOCHS), batch_size=batch_size(self.rows))

    def cost(self, units: Sequence[int], stages: int = STAGES, probed: bool = True) -> float:
        """The seconds of a candidate's first ``stages``."""
        widths, probes = [self.inputs, *units], PROBE_EPOCHS[:stages]
        probing = finetuning_seconds(widths, self.rows, sum(probes if probed else probes[-1:]))
        return pretraining_seconds(widths, self.rows, sum(STAGE_EPOCHS[:stages])) + probing
