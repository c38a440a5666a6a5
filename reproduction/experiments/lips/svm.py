"""Support vector machines whose C is chosen among the training speakers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from reproduction.experiments.lips.protocol import Fold, Outcome
from reproduction.search.ties import first_best


def tuned_svm(
    machine: Callable[[float], Any], kernel: np.ndarray, fold: Fold, penalties: Sequence[float]
) -> Outcome:
    """``kernel`` is between all clips and the training clips. C is chosen over the training speakers.

    They are dealt into up to four folds in turn, and the wrong clips are counted, so a tie is exact.
    """
    gram, y = kernel[fold.known], fold.y[fold.known]
    dealt = PredefinedSplit(np.unique(fold.speakers[fold.known], return_inverse=True)[1] % 4)
    wrong = {C: int(np.sum(cross_val_predict(machine(C), gram, y, cv=dealt) != y)) for C in penalties}
    C = first_best(sorted(penalties), wrong.__getitem__)
    predictions = machine(C).fit(gram, y).predict(kernel[~fold.known])
    return Outcome(predictions, C=C, validation_error=100 * wrong[C] / len(y))


def train_svm(X: np.ndarray, fold: Fold, penalties: Sequence[float]) -> Outcome:
    """A linear one-against-rest SVM."""
    rows = X.astype(float)
    rows -= rows[fold.known].mean(axis=0)
    kernel = rows @ rows[fold.known].T
    kernel /= kernel[fold.known].diagonal().mean() or 1.0  # so one list of penalties suits any descriptor
    return tuned_svm(lambda C: OneVsRestClassifier(SVC(C=C, kernel="precomputed")), kernel, fold, penalties)
