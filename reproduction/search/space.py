"""What a search chooses, and the 2n + 1 ranges of Eq. 16."""

from dataclasses import dataclass, replace

import numpy as np

from reproduction.models.settings import Ladder, Stack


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

    The improved swarm adds the fitness after each stage (``curve``), the stages that it reached (``rounds``),
    the validation ``error``, and the estimated seconds ``spent`` so far.
    """

    settings: Choice | Ladder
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
