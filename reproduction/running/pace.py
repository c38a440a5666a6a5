"""How this machine's cores compare with the one that :mod:`timing` describes.

It scales the times that a command prints, and never the work that is done.
"""

from timeit import repeat

import numpy as np
from threadpoolctl import threadpool_limits

#: Operations a second in a float32 product. A core that does more still waits for its memory.
FAST_ENOUGH = 140e9
SIDE = 512


def core_pace() -> float:
    """How many times as long work takes here. The best of some turns ignores a passing load."""
    square = np.ones((SIDE, SIDE), np.float32)
    with threadpool_limits(1):
        seconds = min(repeat(lambda: square @ square, number=1, repeat=10))
    return max(1.0, seconds * FAST_ENOUGH / (2 * SIDE**3))


def thread_gain(threads: int, workers: int, cores: int) -> float:
    """How much a worker's threads shorten a task, as far as each has a core.

    Wide layers gain nearly in proportion and tiny ones nothing, so half of a task counts as shared.
    """
    return 2 / (1 + 1 / max(1, min(threads, cores / workers)))
