"""Checks of an estimator's settings and input, made before any training."""

from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from reproduction.errors import UserError

#: The most weights in one network. Training holds about six copies: 12 GB at this limit.
MAX_WEIGHTS = 500_000_000


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise UserError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise UserError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def check_number(name: str, value: Any, *, zero: bool = False, below: float = np.inf) -> None:
    """Require a finite number above 0, or from 0 if ``zero`` is allowed."""
    if not isinstance(value, Real) or not 0 <= float(value) < below or (value == 0 and not zero):
        limits = ("at least 0" if zero else "above 0") + (f" and below {below:g}" if below < np.inf else "")
        raise UserError(f"{name} must be a number {limits}, not {value!r}.")


def per_layer(name: str, value: Any, layers: int) -> list[Any]:
    """One value for each layer, from a single value or a sequence of them."""
    values = [value] * layers if np.ndim(value) == 0 else list(value)
    if len(values) != layers:
        raise UserError(f"{name} has {len(values)} values for {layers} layers: give one, or one a layer.")
    return values


def draw_seed(random_state: Any) -> int:
    """One integer, from which the separate streams of a fit are derived."""
    return int(check_random_state(random_state).randint(2**31 - 1))


def validated(estimator: Any, X: Any, *y: Any, **options: Any) -> Any:
    """scikit-learn's ``validate_data``, to which pandas' missing values among objects come as NaN."""
    kinds = X.dtypes.tolist() if hasattr(X, "iloc") and X.ndim == 2 else [getattr(X, "dtype", None)]
    if isinstance(X, list) or any(kind == np.object_ for kind in kinds):
        import pandas as pd  # Slow to import, and arrays of numbers do without it.

        if np.any(gaps := pd.isna(cells := np.asarray(X, object))):
            cells = np.where(gaps, np.nan, cells)
            X = pd.DataFrame(cells, X.index, X.columns) if isinstance(X, pd.DataFrame) else cells
    return validate_data(estimator, X, *y, **options)
