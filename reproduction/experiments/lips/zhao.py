"""Table 5's baseline, in our reading of Zhao et al. 2009: overlapping blocks and a polynomial kernel."""

from collections.abc import Sequence

import numpy as np
from sklearn.svm import SVC

from reproduction.experiments.lips.protocol import Descriptor, Fold, Method, OneTask, Outcome
from reproduction.experiments.lips.svm import tuned_svm

#: All histograms are much alike, so their kernel varies little and needs a high C.
PENALTIES = (1.0, 10.0, 100.0, 1000.0)


def polynomial_svm(X: np.ndarray, fold: Fold, penalties: Sequence[float] | None) -> Outcome:
    """One against one, on (x·y + 1)², with the histograms scaled so that x·x is 1 on average."""
    X = X.astype(float)
    products = X @ X[fold.known].T
    kernel = (products / products[fold.known].diagonal().mean() + 1) ** 2
    return tuned_svm(
        lambda C: SVC(C=C, kernel="precomputed", break_ties=True), kernel, fold, penalties or PENALTIES
    )


ZHAO = Method(
    "Zhao's baseline, our reading",
    "paper",
    OneTask(polynomial_svm, Descriptor(segments=3, overlap=0.7), roots=False),
    printed_row=1,
    elsewhere="zhao2009",
)
