"""Numba's ``njit``, with a cache on disk that may fail to be written."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit


def cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Left alone, a full disk raises from the first call, with no path, as if its data were at fault."""

    def compiled(function: Callable[..., Any]) -> Any:
        kernel = njit(cache=True, **options)(function)
        with suppress(AttributeError):  # it is private to Numba, and absent where the JIT is off
            save = kernel._cache.save_overload

            def try_to_save(*given: Any) -> None:
                with suppress(OSError):
                    save(*given)

            kernel._cache.save_overload = try_to_save
        return kernel

    return compiled
