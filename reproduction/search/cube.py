"""The stacks of the improved search, as points of a unit cube."""

from dataclasses import dataclass

import numpy as np

from reproduction.models.settings import Stack
from reproduction.search.space import Choice

#: What the search does not choose. Gaussian noise needs no product of its own, and suits any input.
MSDA = Stack(kind="mdae", cost="ce", noise_model="gaussian", optimizer="adam")
#: Each range is cut into this many equal ratios, so that stacks that hardly differ are the same stack.
STEPS = 16
#: The σ of the noise above layer 1, whose inputs are sigmoid codes whatever the data.
CODE_NOISE = (0.1, 3.0)


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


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
        widths, noises = position[2 : 2 + 2 * depth].reshape(depth, 2).T
        units = tuple(round(_on_log_scale(share, self.units)) for share in widths)
        noise = tuple(
            _on_log_scale(share, CODE_NOISE if at else self.noise) for at, share in enumerate(noises)
        )
        return Choice(units, noise, _on_log_scale(position[1], self.learning_rate))
