"""The 2n + 1 dimensions of a particle (Eq. 16): n widths, n noise levels and one learning rate."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Ranges:
    """The lowest and highest value of each kind of parameter. The defaults hold those of Table 3."""

    units: tuple[int, int] = (100, 3000)
    noise: tuple[float, float] = (0.05, 0.9)
    learning_rate: tuple[float, float] = (0.005, 0.25)

    def bounds(self, layers: int) -> tuple[np.ndarray, np.ndarray]:
        low, high = np.array([self.units] * layers + [self.noise] * layers + [self.learning_rate]).T
        return low, high

    def settings(self, position: np.ndarray) -> dict[str, Any]:
        """The stack at ``position``. A particle may leave the ranges; the model built from it does not."""
        layers = len(position) // 2
        inside = np.clip(position, *self.bounds(layers)).tolist()
        return {
            "hidden_units": [round(units) for units in inside[:layers]],
            "noise": inside[layers:-1],
            "learning_rate": inside[-1],
        }
