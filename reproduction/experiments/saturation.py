"""How much of a stack is stuck at 0 or 1.

The mDAE's penalty is a slope, and a saturated unit has none. So a high rate can throw a layer into
saturation, where its objective stays finite and fine-tuning can hardly move it.
"""

from collections.abc import Sequence

import numpy as np

from reproduction.models.rows import Rows

#: A code this close to 0 or 1 passes next to no gradient.
SATURATED = 0.01


def saturation(layers: Sequence[tuple[np.ndarray, np.ndarray]], X: np.ndarray) -> float:
    """The percentage of saturated codes, in the layer that has the most. ``layers`` holds each W and b."""
    codes = (Rows(X, layers[: depth + 1]).dense() for depth in range(len(layers)))
    return max(100 * float(np.mean(np.minimum(h, 1 - h) < SATURATED)) for h in codes)
