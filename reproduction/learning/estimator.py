"""Feature learning with no tuning, as a scikit-learn transformer."""

import warnings
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, column_or_1d

from reproduction.errors import UserError
from reproduction.learning.fitting import best_params, fit_network, history, not_classes
from reproduction.models.backends import backend_and_device
from reproduction.models.checks import check_number, draw_seed, validated
from reproduction.running.runner import Runner
from reproduction.running.store import Store

_INPUT = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


def _one_for_each_row(name: str, values: Any, X: Any) -> np.ndarray:
    values = column_or_1d(np.asarray(values))
    check_consistent_length(X, values)
    if pd.isna(values).any():
        raise UserError(f"{name} has missing values. Leave those rows out.")
    return values


def _labels(y: Any, X: Any) -> np.ndarray | None:
    """``y`` if it holds classes. A pipeline hands over a regression's targets too."""
    if np.prod(np.asarray(y).shape[1:]) > 1:
        reason: str | None = "has several columns"
    else:
        y = _one_for_each_row("y", y, X)
        reason = "holds fractions" if y.dtype.kind == "f" and (y % 1).any() else not_classes(y)
    if reason:
        warnings.warn(f"y {reason}, so the features are learned without it.", stacklevel=3)
    return None if reason else y


@dataclass(eq=False, repr=False)
class SwarmFeatureLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A particle swarm chooses a marginalised stacked denoising auto-encoder, whose codes are the features.

    With class labels, the stack is fine-tuned on them. Inputs are scaled here, and NaN becomes the median.

    Parameters
    ----------
    time_limit : float
        The most seconds for the search. Training the chosen stack takes as long again, or with few
        rows up to 4 times that.
    work_dir : path or None
        Keep each finished model there. A killed ``fit`` with the same ``random_state`` then goes on.
    backend : {"auto", "c", "numba", "jax"}
    random_state : int, RandomState or None

    Attributes
    ----------
    best_params_ : dict
        ``hidden_units``, ``noise``, ``learning_rate``, ``epochs`` and ``batch_size`` of the stack, and with
        labels the settings of its fine-tuning.
    history_ : DataFrame
        A row for each candidate: its ``generation`` and settings, the stages that it survived (``rounds``,
        of 2), its last ``fitness`` (lower is better) and validation ``error`` in percent, and the estimated
        seconds ``spent`` so far.
    network_ : Network
        The scaling and the weights. With labels, its ``predict`` classifies rows.
    backend_ : str

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> len(SwarmFeatureLearner(random_state=0).fit(X, y).transform(X))
    178
    """

    time_limit: float = 150.0
    _: KW_ONLY
    work_dir: str | Path | None = None
    backend: str = "auto"
    random_state: Any = None

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """``X`` is (samples, inputs). Rows of one of the ``groups`` never validate each other."""
        check_number("time_limit", self.time_limit)
        X = validated(self, X, ensure_min_samples=5, **_INPUT)
        y = None if y is None else _labels(y, X)
        groups = None if groups is None else _one_for_each_row("groups", groups, X)
        store = None if self.work_dir is None else Store(Path(self.work_dir))
        backend, device = backend_and_device(self.backend)
        runner = Runner(backend, store=store, device=device)
        fitted = fit_network(runner, X, y, groups, float(self.time_limit), draw_seed(self.random_state))
        self.network_, self.best_params_, self.backend_ = fitted.network, best_params(fitted), runner.backend
        self.history_ = history(fitted)
        self._n_features_out = fitted.network.width
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The features, as float32 in [0, 1] of shape (samples, units)."""
        check_is_fitted(self, "network_")
        return self.network_.transform(validated(self, X, reset=False, **_INPUT))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
