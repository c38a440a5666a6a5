"""What a search chooses, and where: in the 2n + 1 ranges of Eq. 16, or in the improved search's unit cube."""

from dataclasses import dataclass, replace

import numpy as np

from reproduction.models.settings import Stack

#: What the improved search does not choose. Gaussian noise needs no product of its own, and suits any input.
MSDA = Stack(kind="mdae", cost="ce", noise_model="gaussian", optimizer="adam")
#: Each range is cut into this many equal ratios, so that stacks that hardly differ are the same stack.
STEPS = 16
#: The σ of the noise above layer 1, whose inputs are sigmoid codes whatever the data.
CODE_NOISE = (0.1, 3.0)


@dataclass(frozen=True)
class Choice:
    """n widths, n noise levels and one learning rate."""

    hidden_units: tuple[int, ...]
    noise: tuple[float, ...]
    learning_rate: float

    def stack(self, base: Stack) -> Stack:
        return replace(base, **vars(self))


@dataclass(frozen=True)
class Candidate:
    """A stack that a search tried. Its ``fitness`` is a loss, and is not finite if it diverged.

    The improved search adds the fitness after each stage (``curve``), their number (``rounds``), the
    validation ``error``, and the estimated seconds ``spent`` so far.
    """

    settings: Choice
    fitness: float
    generation: int = 0
    curve: tuple[float, ...] = ()
    rounds: int = 0
    error: float = np.nan
    spent: float = 0.0


@dataclass(frozen=True)
class Ranges:
    """The lowest and highest value of each kind of parameter. The defaults hold those of Table 3."""

    units: tuple[int, int] = (100, 3000)
    noise: tuple[float, float] = (0.05, 0.9)
    learning_rate: tuple[float, float] = (0.005, 0.25)

    def bounds(self, layers: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array([self.units] * layers + [self.noise] * layers + [self.learning_rate]).T
        return low, high

    def choice(self, position: np.ndarray) -> Choice:
        """The stack at ``position``. A particle may leave the ranges; the model built from it does not."""
        layers = len(position) // 2
        inside = np.clip(position, *self.bounds(layers)).tolist()
        return Choice(tuple(map(round, inside[:layers])), tuple(inside[layers:-1]), inside[-1])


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
        widths, (first, *upper) = position[2 : 2 + 2 * depth].reshape(depth, 2).T
        units = tuple(round(_on_log_scale(share, self.units)) for share in widths)
        noise = _on_log_scale(first, self.noise), *(_on_log_scale(share, CODE_NOISE) for share in upper)
        return Choice(units, noise, _on_log_scale(position[1], self.learning_rate))
