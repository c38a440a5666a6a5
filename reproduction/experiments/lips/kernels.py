"""What a fold computes from Gram matrices. Each choice is made among the training speakers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from reproduction.experiments.lips.feature_groups import Groups
from reproduction.experiments.lips.kernel_weights import kernel_weights
from reproduction.experiments.lips.protocol import Fold, Outcome

#: At most so many training clips choose the weights, since a Gram matrix of them is kept for each group.
WEIGHING_ROWS = 1000


def centred(X: np.ndarray, fold: Fold, adapted: bool = False) -> np.ndarray:
    """Each row less the training speakers' mean. If ``adapted``, less the mean of its own speaker."""
    if not adapted:
        return X - X[fold.known].mean(axis=0)
    return (
        X
        - np.stack([X[fold.speakers == one].mean(axis=0) for one in np.unique(fold.speakers)])[fold.speakers]
    )


def principal_components(X: np.ndarray, fold: Fold, most: int) -> np.ndarray:
    """Every row on the training speakers' first components, in (0, 1).

    The strong components are evened out, and the weak ones, which are mostly noise, stay weak. The slope of
    1.7 makes the sigmoid a normal distribution function, nearly.
    """
    X, known = centred(X, fold), fold.known
    gram = (X @ X[known].T).astype(np.float64)
    pca = KernelPCA(max(1, min(most, known.sum() // 2)), kernel="precomputed", eigen_solver="dense")
    scores = pca.fit(gram[known]).transform(gram)
    variances = scores[known].var(axis=0)
    return expit(1.7 * scores / np.sqrt(variances + variances.mean() + 1e-30)).astype(np.float32)


def train_svm(X: np.ndarray, fold: Fold, penalties: Sequence[float]) -> Outcome:
    """A linear one-against-rest SVM, with C chosen by cross-validation over the training speakers."""
    rows, known = centred(X, fold), fold.known
    X, y, speakers = rows[known], fold.y[known], fold.speakers[known]
    gram = (X @ X.T).astype(np.float64)
    scale = gram.diagonal().mean() or 1.0  # so that one list of penalties suits any descriptor
    gram /= scale
    folds = GroupKFold(min(4, len(np.unique(speakers))))
    machines = [OneVsRestClassifier(SVC(C=C, kernel="precomputed")) for C in penalties]
    scores = [cross_val_score(m, gram, y, groups=speakers, cv=folds).mean() for m in machines]
    best = int(np.argmax(scores))
    predictions = machines[best].fit(gram, y).predict(rows[~known] @ X.T / scale)
    return Outcome(predictions, C=penalties[best], validation_error=100 * (1 - scores[best]))


def weighted(groups: Groups, fold: Fold, adapted: bool) -> tuple[np.ndarray, np.ndarray]:
    """The groups' weights, and rows of length 1 with the same angles between them as the weighted groups."""
    known = np.flatnonzero(fold.known)
    some = np.random.default_rng(0).permutation(known)[:WEIGHING_ROWS]

    def scaled() -> Iterator[np.ndarray]:
        for start, end in pairwise(groups.edges):
            group = centred(groups.X[:, start:end], fold, adapted)
            # A group that varies by rounding alone stays small.
            yield group / np.float32(np.linalg.norm(group[known]) / len(known) ** 0.5 + 1e-3)

    grams = np.empty((len(groups.traits), len(some), len(some)), np.float32)
    for gram, group in zip(grams, scaled(), strict=True):
        rows = group[some]
        np.matmul(rows, rows.T, out=gram)
    weights = kernel_weights(grams, groups.traits, fold.y[some], fold.speakers[some])
    kernel = 1e-4 * np.eye(len(fold.speakers))
    for weight, group in zip(weights, scaled(), strict=True):
        kernel += weight * (group @ group.T)
    return weights, normalize(np.linalg.cholesky(kernel))
