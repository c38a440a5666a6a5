"""The lip reader as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from lbptop import ClipError
from reproduction.errors import UserError
from reproduction.learning.fitting import hold_out
from reproduction.learning.lips import procedure
from reproduction.learning.lips.procedure import Chosen, Clips, Effort
from reproduction.learning.lips.reader import Reader, row_of
from reproduction.models.backends import backend_and_device
from reproduction.models.checks import check_number, draw_seed
from reproduction.running.runner import Runner

#: About the most clips that validate a search, or score a reader.
HELD_CLIPS = 500


def fit_reader(
    runner: Runner, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, effort: Effort, seed: int
) -> tuple[Reader, Chosen]:
    """``y`` counts the classes from 0. Whole ``groups`` validate the search, if there are several."""
    classes, chosen = int(y.max()) + 1, Chosen()
    if effort.candidates:
        groups = groups if groups is not None and len(set(groups.tolist())) > 1 else None
        known, held = hold_out(len(y), y, groups, HELD_CLIPS, np.random.default_rng(seed))
        chosen = procedure.search(runner, X, Clips.of(y, known), Clips.of(y, held), classes, effort, seed)
    return procedure.trained(runner, X, Clips.of(y), classes, chosen, effort, seed), chosen


def _rows(clips: Any) -> np.ndarray:
    rows = []
    for at, clip in enumerate(clips):
        try:
            rows.append(row_of(clip))
        except ClipError as error:
            raise UserError(f"Clip {at} of X: {str(error).removeprefix('array: ')}") from None
    if not rows:
        raise UserError("X holds no clip.")
    return np.array(rows)


@dataclass(eq=False, repr=False)
class LipReader(ClassifierMixin, BaseEstimator):
    """Small convolutional networks on the pixels of a mouth, averaged with a classifier on its LBP-TOP.

    Parameters
    ----------
    time_limit : float
        The estimated seconds of one core for a fit, without compiling. From about 450, a swarm chooses the
        networks' settings, and how much the LBP-TOP classifier counts.
    backend : {"auto", "c", "numba", "jax"}
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : array of shape (classes,)
    best_params_ : dict
        ``widths``, ``learning_rate``, ``dropout``, ``augmentation``, the share of the epochs for
        ``pretraining``, and the ``share`` of LBP-TOP.
    reader_ : Reader
    backend_ : str

    Examples
    --------
    >>> from reproduction.datasets.lips import demo
    >>> clips, y = zip(*((clip.source, clip.label) for clip in demo.render().clips))
    >>> LipReader(time_limit=5, random_state=0).fit(clips, y).predict(clips[:1]).tolist()
    ['ami']
    """

    time_limit: float = 120.0
    _: KW_ONLY
    backend: str = "auto"
    random_state: Any = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """``X`` is a sequence of (frames, height, width) uint8 mouths, and ``groups`` are their speakers."""
        check_number("time_limit", self.time_limit)
        check_consistent_length(rows := _rows(X), y := column_or_1d(y), groups)
        check_classification_targets(y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise UserError(f"y holds 1 class, {classes[0]}; a classifier needs at least 2.")
        (backend, device), groups = (
            backend_and_device(self.backend),
            None if groups is None else np.asarray(groups),
        )
        effort, seed = Effort.within(self.time_limit), draw_seed(self.random_state)
        self.reader_, chosen = fit_reader(Runner(backend, device=device), rows, labels, groups, effort, seed)
        self.classes_, self.backend_ = classes, backend
        self.best_params_ = vars(chosen.settings) | {"share": chosen.share}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of ``classes_``, of shape (clips, classes)."""
        check_is_fitted(self, "reader_")
        return self.reader_.probabilities(_rows(X))

    def predict(self, X: Any) -> np.ndarray:
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
