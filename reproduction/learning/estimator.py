"""Features, classes and quantities with no tuning, as scikit-learn estimators."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, check_array, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from reproduction.datasets.user import Schema, frames, matching
from reproduction.datasets.user.schema import Column
from reproduction.datasets.user.targets import MAX_CLASSES, is_quantity
from reproduction.errors import UserError
from reproduction.learning import fitting
from reproduction.learning.columns import Columns, warn
from reproduction.learning.fitting import Targets
from reproduction.learning.model_file import Model
from reproduction.models.backends import backend_and_device
from reproduction.models.checks import check_number, draw_seed, validated
from reproduction.models.network import Network
from reproduction.running.codec import as_json
from reproduction.running.runner import Runner
from reproduction.running.store import Store

_INPUT = {"accept_sparse": "csr", "dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}
MIN_ROWS = 5


def _column(values: Any, X: Any, warn: bool = False) -> np.ndarray:
    """One value for each row. A list that mixes text with marks stays mixed."""
    values = column_or_1d(np.asarray(values, object if isinstance(values, list) else None), warn=warn)
    check_consistent_length(X, values)
    return values


def _typed(labels: np.ndarray) -> np.ndarray:
    """Objects as the numbers or booleans that they all are."""
    return pd.Series(labels).infer_objects().to_numpy() if labels.dtype == object else labels


def _labelled(y: np.ndarray) -> np.ndarray:
    return ~(pd.isna(y) | pd.Series(y).isin([""]).to_numpy())


@dataclass(eq=False, repr=False)
class SwarmEstimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What the three estimators share. :class:`SwarmFeatureLearner` lists the parameters."""

    time_limit: float = 150.0
    _: KW_ONLY
    work_dir: str | Path | None = None
    backend: str = "auto"
    random_state: Any = None

    def _targets(self, y: Any, X: Any) -> Targets:
        raise NotImplementedError

    def _training_rows(self, X: Any) -> Any:
        self.notes_: list[str] = []
        if (table := frames.as_table(X)) is None:
            X = validated(self, X, ensure_min_samples=MIN_ROWS, **_INPUT)
            self.schema_ = Schema((Column("", "number"),) * X.shape[1], precision=X.dtype.name)
            return X
        validate_data(self, table, skip_check_array=True)
        X, self.schema_ = frames.read_training(table, self.notes_.append)
        if not self.schema_.width:
            raise UserError(" ".join(["X has no column to learn from.", *self.notes_]))
        for note in self.notes_:
            if note.startswith("Left out") and "(constant)" not in note:
                warn(note.replace(", which are copied to the output", ""))
        return check_array(X, ensure_min_samples=MIN_ROWS, **_INPUT)

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """``X`` is a matrix or a data frame. Rows of one of the ``groups`` never validate each other."""
        check_number("time_limit", self.time_limit)
        X = self._training_rows(X)
        targets = self._targets(y, X)
        if groups is not None and pd.isna(groups := _column(groups, X)).any():
            raise UserError("groups has missing values. Leave those rows out.")
        store = None if self.work_dir is None else Store(Path(self.work_dir))
        backend, device = backend_and_device(self.backend)
        runner, seed = Runner(backend, store=store, device=device), draw_seed(self.random_state)
        fitted = fitting.fit_network(runner, X, targets, groups, float(self.time_limit), seed)
        self.backend_, self.history_ = backend, fitting.history(fitted)
        self.best_params_, self.labels_are_text_ = fitting.best_params(fitted), False
        self.about_ = as_json({"settings": self.best_params_, "history": self.history_.to_dict("records")})
        return self._holding(fitted.network)

    def _holding(self, network: Network) -> Self:
        self.network_, self._n_features_out = replace(network, coding=Columns(self.schema_)), network.width
        return self

    @classmethod
    def of(cls, model: Model) -> Self:
        """Fitted, with what a model file holds. An array for it has the file's features, in their order."""
        self, schema = cls(), model.schema
        self.schema_, self.about_, self.labels_are_text_ = schema, model.about, model.labels_are_text
        self.n_features_in_ = len(features := matching.without(schema))
        if schema.named:
            self.feature_names_in_ = np.array([schema.columns[at].name for at in features], object)
        self.best_params_ = model.about.get("settings", {})
        self.history_ = pd.DataFrame(model.about.get("history", []))
        self.set_params(
            time_limit=model.about.get("time_limit", cls.time_limit), random_state=model.about.get("seed")
        )
        return self._holding(model.network)

    # The names of a model file's parts.
    network = property(lambda self: self.network_)
    schema = property(lambda self: self.schema_)
    about = property(lambda self: self.about_)
    labels_are_text = property(lambda self: self.labels_are_text_)

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self, "network_")
        # An estimator that was pickled with no schema takes numbers alone.
        if (schema := getattr(self, "schema_", None)) is None:
            names = list(getattr(self, "feature_names_in_", ()))
            by_name = isinstance(X, pd.DataFrame) and names and set(names) <= set(X.columns)
            return validated(self, X[names] if by_name else X, reset=False, **_INPUT)
        if (table := frames.as_table(X)) is None and len(schema.columns) == len(schema.used) == schema.width:
            return validated(self, X, reset=False, **_INPUT)
        if table is None:
            X = check_array(X, **_INPUT)
            found = matching.by_position("X", schema, [X.shape[1]], warn)
            if all(schema.columns[at].role == "number" for at in schema.used):
                return X[:, [found[at] for at in schema.used]]
            table = pd.DataFrame(X)
        return frames.read_later(table, schema, warn)

    def transform(self, X: Any) -> np.ndarray:
        """The features, as float32 in [0, 1] of shape (samples, units)."""
        rows = self._rows(X)
        return self.network_.transform(rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


@dataclass(eq=False, repr=False)
class SwarmFeatureLearner(SwarmEstimator):
    """A particle swarm chooses a stacked denoising auto-encoder, whose codes are the features.

    With classes or a quantity in ``y``, it trains on them too; None and NaN mark a row that has none. Inputs
    are scaled here, and NaN becomes the median. A data frame may hold text, booleans and dates.

    Parameters
    ----------
    time_limit : float
        About the most seconds for the whole fit, on two cores.
    work_dir : path or None
        Keep each finished network there. A killed ``fit`` with the same ``random_state`` then goes on.
    backend : {"auto", "c", "numba", "jax"}
    random_state : int, RandomState or None

    Attributes
    ----------
    best_params_ : dict
        The settings of the leading network, and the number of ``members``. ``noise`` is the σ at each hidden
        layer's input. With labels, the keys that start ``finetuning_`` tell of that same training.
    history_ : DataFrame
        A row for each candidate: its ``generation`` and settings, ``rounds`` (2 for a member, and otherwise
        1), its ``fitness`` (lower is better) and validation ``error`` in percent, and the estimated seconds
        ``spent`` so far.
    network_ : Network
        The scaling and the weights. With labels, it has ``predict``.
    notes_ : list of str
        What was done with each odd column of a data frame.
    backend_ : str

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> len(SwarmFeatureLearner(5, random_state=0).fit(X, y).transform(X))
    178
    """

    def _targets(self, y: Any, X: Any) -> Targets:
        reason: str | None = "has several columns"
        if y is not None and np.prod(np.asarray(y).shape[1:]) == 1:
            known = _labelled(y := _column(y, X))
            labels = _typed(y[known])
            if labels.dtype.kind in "iuf" and len(labels) and (is_quantity(labels) or (labels % 1).any()):
                return Targets.of(check_array(labels, ensure_2d=False), known, classes=False)
            if not (reason := fitting.not_classes(labels)):
                return Targets.of(labels, known, classes=True)
        if y is not None:
            warnings.warn(f"y {reason}, so the features are learned without it.", stacklevel=3)
        return Targets.none(X.shape[0])


def _required(estimator: BaseEstimator, y: Any, X: Any) -> np.ndarray:
    if y is None:
        raise UserError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    return _column(y, X, warn=True)


def _own_type(labels: np.ndarray) -> np.ndarray:
    """A file's labels as booleans or numbers, if they all are and none would change, as 007 would."""
    words = labels.tolist()
    if sorted(map(str.lower, words)) == ["false", "true"]:
        return np.char.lower(labels) == "true"
    numbers = np.asarray(pd.to_numeric(labels, errors="coerce"))
    same = (
        word.removeprefix("+") in (str(x), str(x).removesuffix(".0"))
        for word, x in zip(words, numbers, strict=True)
    )
    return numbers if all(same) and np.isfinite(numbers).all() and len(set(numbers)) == len(words) else labels


@dataclass(eq=False, repr=False)
class SwarmClassifier(ClassifierMixin, SwarmEstimator):
    """A committee of ladder networks that a particle swarm chose. It learns from unlabelled rows too.

    It has the parameters, the attributes and the ``transform`` of :class:`SwarmFeatureLearner`, and:

    Parameters
    ----------
    unlabelled : object
        The mark of a row with no label, beside None and NaN. Beside only one other class, -1 is a class.

    Attributes
    ----------
    classes_ : array of shape (classes,)

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> y[::2] = -1
    >>> SwarmClassifier(5, random_state=0).fit(X, y).predict_proba(X).shape
    (178, 3)
    """

    _: KW_ONLY
    unlabelled: Any = -1

    def _marked(self, y: np.ndarray) -> np.ndarray:
        """NumPy makes text of a mark among text."""
        return pd.Series(y, dtype=object).isin([self.unlabelled, str(self.unlabelled)]).to_numpy()

    def _targets(self, y: Any, X: Any) -> Targets:
        known = _labelled(y := _required(self, y, X))
        unmarked = known & ~self._marked(y)
        if self.unlabelled != -1 or len(pd.unique(y[unmarked])) > 1:
            known = unmarked
        if not known.any():
            raise UserError("No row of y has a label. SwarmFeatureLearner learns without.")
        labels = check_array(_typed(y[known]), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        targets = Targets.of(labels, known, classes=True)
        if not 1 < (count := len(np.unique(labels))) <= MAX_CLASSES:
            raise UserError(
                f"y has {count:,} class{'es' * (count > 1)}, and 2 to {MAX_CLASSES:,} are needed."
            )
        return targets

    def _holding(self, network: Network) -> Self:
        assert network.classes is not None
        self.classes_, self._order = network.classes, np.arange(len(network.classes))
        return super()._holding(network)

    @classmethod
    def of(cls, model: Model) -> Self:
        self = super().of(model)
        labels = _own_type(self.classes_) if model.labels_are_text else self.classes_
        self.classes_, self._order = np.unique(labels, return_index=True)
        return self.set_params(unlabelled=None) if self._marked(self.classes_).any() else self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The members' mean, of shape (samples, classes), in the order of ``classes_``."""
        rows = self._rows(X)
        return self.network_.probabilities(rows)[:, self._order]

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a label."""
        guesses = self.predict(X)
        known = _labelled(y := _column(y, guesses)) & (~self._marked(y) | self._marked(self.classes_).any())
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(accuracy_score(_typed(y[known]), guesses[known], sample_weight=weights))


@dataclass(eq=False, repr=False)
class SwarmRegressor(RegressorMixin, SwarmEstimator):
    """A committee of ladder networks for a quantity. NaN in ``y`` marks a row that has none.

    It has the parameters, the attributes and the ``transform`` of :class:`SwarmFeatureLearner`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> SwarmRegressor(5, random_state=0).fit(X, y).predict(X).shape
    (442,)
    """

    def _targets(self, y: Any, X: Any) -> Targets:
        known = _labelled(y := _required(self, y, X))
        if known.sum() < 2:
            raise UserError("Fewer than 2 rows of y have a value. SwarmFeatureLearner learns without.")
        values = check_array(y[known], ensure_2d=False, dtype=float, input_name="y")
        return Targets.of(values, known, classes=False)

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self.network_.predict(rows)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the rows that have a value."""
        guesses = self.predict(X)
        known = _labelled(y := _column(y, guesses))
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(y[known].astype(float), guesses[known], sample_weight=weights))


def estimator_of(model: Model) -> SwarmEstimator:
    kinds = {"classes": SwarmClassifier, "quantity": SwarmRegressor, "none": SwarmFeatureLearner}
    return kinds[model.network.target].of(model)
