"""What the Numba backend needs to keep pace. Importing this module teaches it :class:`Product`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from reproduction.models.accelerate.rewrites import Product


@register_funcify_default_op_cache_key(Product)
def _compile_product(op: Product, **context: Any) -> Callable[..., np.ndarray]:
    turn_left, turn_right = op.transposed

    @numba_njit
    def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        # These copy nothing. They tell Numba the layout, without which it would copy a transpose.
        a, b = np.ascontiguousarray(left), np.ascontiguousarray(right)
        if turn_left:
            return np.dot(a.T, b.T) if turn_right else np.dot(a.T, b)
        return np.dot(a, b.T) if turn_right else np.dot(a, b)

    return product


def keep_freed_memory() -> None:
    """Spare each step the page faults of its weight-sized arrays, which Numba allocates anew every time.

    glibc hands freed memory back to the system until it has seen a larger block freed, of at most 32 MiB.
    """
    np.empty(31 * 2**20, np.uint8)
