"""What a fold computes from Gram matrices. Each choice is made among the training speakers.

Each clip's descriptors are cut into groups, which are weighed so that a classifier carries over to a new
speaker. Ridge regression on a weighted sum of Gram matrices gives, in closed form, each row's scores from a
model that never saw the row's speaker. The weights minimise the log loss of those scores.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np
from scipy import linalg, optimize
from scipy.fft import dctn
from scipy.special import expit, log_softmax
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from reproduction.experiments.lips.protocol import Fold, Outcome
from reproduction.search.ties import first_best

BLOCKS, PLANES, BINS = (2, 5), ("XY", "XT", "YT"), 59
#: The values of each trait of a group, after the first, which is its descriptor.
TRAITS = {
    "plane": PLANES,
    "time": ("mean of the clip", "change in time"),
    "place": ("whole mouth", "differences between blocks"),
}
_RUNS = [1 + 8 * (ones - 1) + (ones - 5 - turn) % 8 for ones, turn in product(range(1, 8), range(8))]
#: The bin that each bin of the XY and XT planes becomes when left and right change places.
_MIRRORED_BINS = [0, *_RUNS, 57, 58]
#: Where the search starts: the kernel's mean diagonal, against a ridge of 1, and the scores' gain.
SCALE, GAIN = 2.0, 10.0
STEPS = 25
#: At most so many training clips choose the weights, since a Gram matrix of them is kept for each group.
WEIGHING_ROWS = 1000


def mirrored(histograms: np.ndarray) -> np.ndarray:
    """Those of the clip seen in a mirror. The last axes are block column, plane and bin."""
    flipped = histograms[..., ::-1, :, :].copy()
    flipped[..., :2, :] = flipped[..., :2, _MIRRORED_BINS]
    return flipped


def _groups(features: np.ndarray) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each group, after its places in :data:`TRAITS`. Histograms of another layout stay whole.

    A mouth speaks alike on both sides, so the histograms are averaged with their mirror image. The square
    root turns a product of two into their Hellinger affinity. A cosine transform keeps such products, and
    its first coefficient is the mean.
    """
    rows, halves = len(features), (slice(1), slice(1, None))
    if features.shape[1] % (prod(BLOCKS) * len(PLANES) * BINS):
        yield (-1,) * len(TRAITS), np.sqrt(features)
        return
    histograms = features.reshape(rows, -1, *BLOCKS, len(PLANES), BINS)
    roots = np.sqrt((histograms + mirrored(histograms)) / 2)
    waves = dctn(roots.reshape(rows, -1, prod(BLOCKS), len(PLANES), BINS), axes=(1, 2), norm="ortho")
    for plane, time, place in product(*(range(len(values)) for values in TRAITS.values())):
        yield (plane, time, place), waves[:, halves[time], halves[place], plane].reshape(rows, -1)


@dataclass(frozen=True)
class Groups:
    """All groups side by side, between ``edges``. A group's row of ``traits`` starts with its descriptor."""

    X: np.ndarray
    edges: np.ndarray
    traits: np.ndarray


def cut(menu: Sequence[Sequence[np.ndarray]]) -> Groups:
    described = ((at, features) for at, some in enumerate(menu) for features in some)
    groups = [((at, *traits), X) for at, features in described for traits, X in _groups(features)]
    traits, columns = zip(*groups, strict=True)
    return Groups(np.hstack(columns), np.cumsum([0, *(X.shape[1] for X in columns)]), np.array(traits))


def shares(weights: np.ndarray, traits: np.ndarray, names: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each trait, the percentage of the weight that each of its values has."""
    return {
        trait: {value: round(100 * float(weights[column == at].sum()), 1) for at, value in enumerate(values)}
        for (trait, values), column in zip(({"descriptor": names} | TRAITS).items(), traits.T, strict=True)
    }


def held_out_loss(
    kernel: np.ndarray, gain: float, targets: np.ndarray, speakers: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The summed log loss for one-hot ``targets``, and its gradients by ``kernel`` and by ``gain``.

    The regression has a free intercept. Without it, centred rows would give the left-out speaker's mean away.
    """
    inverse = linalg.inv(kernel + np.eye(len(kernel), dtype=kernel.dtype))
    sums = inverse.sum(axis=0)
    inverse -= np.outer(sums, sums / sums.sum())
    duals = inverse @ targets
    loss, by_gain, left, right = 0.0, 0.0, [], []
    for speaker in np.unique(speakers):
        rows = np.flatnonzero(speakers == speaker)
        block = inverse[np.ix_(rows, rows)]
        residuals = np.linalg.solve(block, duals[rows])
        scores = targets[rows] - residuals
        logs = log_softmax(gain * scores, axis=1)
        by_logits = np.exp(logs) - targets[rows]
        loss -= float(np.sum(logs * targets[rows]))
        by_gain += float(np.sum(by_logits * scores))
        left.append(inverse[rows].T @ np.linalg.solve(block, gain * by_logits))
        right.append(duals - inverse[rows].T @ residuals)
    return loss, np.hstack(left) @ np.hstack(right).T, by_gain


def kernel_weights(grams: np.ndarray, traits: np.ndarray, y: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 for ``grams``, of shape (groups, rows, rows) and with a mean diagonal of 1.

    ``traits`` has a row of whole numbers for each group. A log weight is a sum of effects, one for each trait
    and one of the group's own, all with a standard normal prior. So like groups get like weights.
    """
    effects = np.hstack([np.eye(len(grams)), *(trait[:, None] == np.unique(trait) for trait in traits.T)])
    flat, targets = grams.reshape(len(grams), -1), (y[:, None] == np.unique(y)).astype(grams.dtype)

    def weights_at(point: np.ndarray) -> np.ndarray:
        return (SCALE / len(grams) * np.exp(effects @ point[:-1])).astype(grams.dtype)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, gain = weights_at(point), GAIN * float(np.exp(point[-1]))
        kernel = (weights @ flat).reshape(grams.shape[1:])
        loss, by_kernel, by_gain = held_out_loss(kernel, gain, targets, speakers)
        gradient = np.append(weights * (flat @ by_kernel.ravel()) @ effects, gain * by_gain)
        return loss + point @ point / 2, gradient + point

    start = np.zeros(effects.shape[1] + 1)
    # The bounds keep a trial step from making the kernel singular in float32.
    bounds, options = [(-3, 1.5)] * len(start), {"maxiter": STEPS}
    found = optimize.minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    weights = weights_at(found.x)
    return weights / weights.sum()


def centred(X: np.ndarray, fold: Fold, adapted: bool = False) -> np.ndarray:
    """Each row less the training speakers' mean. If ``adapted``, less the mean of its own speaker."""
    if not adapted:
        return X - X[fold.known].mean(axis=0)
    means = np.stack([X[fold.speakers == one].mean(axis=0) for one in np.unique(fold.speakers)])
    return X - means[fold.speakers]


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
    rows = centred(X.astype(float), fold)
    kernel = rows @ rows[fold.known].T
    kernel /= (
        kernel[fold.known].diagonal().mean() or 1.0
    )  # so that one list of penalties suits any descriptor
    return tuned_svm(lambda C: OneVsRestClassifier(SVC(C=C, kernel="precomputed")), kernel, fold, penalties)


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
