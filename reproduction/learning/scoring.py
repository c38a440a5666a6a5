"""Whether learning helped: the learned features beside the raw columns and PCA, on rows that no fit saw."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, Ridge

from reproduction.datasets.user import Training
from reproduction.learning.fitting import hold_out
from reproduction.models.network import Network
from reproduction.search.ties import first_best

#: The most rows that are held out, and that the simple models train on.
HELD_ROWS, TRAINING_ROWS = 2000, 10_000
#: PCA keeps this share of the variance, in at most this many components.
VARIANCE, COMPONENTS = 0.95, 256
#: Without labels: the parts of the columns that are hidden in turn, and the most of each that are guessed.
PARTS, GUESSED = 4, 200

Features = Callable[[np.ndarray], np.ndarray]
#: The rows that a linear model trains on, and those that choose its penalty.
Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Scores:
    """For each kind of feature, the loss of each held-out row, scaled so that the mean is in percent."""

    losses: dict[str, np.ndarray]
    labelled: bool
    widths: dict[str, int]


def _kinds(network: Network, X: np.ndarray, seed: int) -> dict[str, Features]:
    pca = PCA(min(COMPONENTS, *X.shape), svd_solver="randomized", random_state=seed)
    with np.errstate(invalid="ignore"):
        kept = 1 + np.searchsorted(pca.fit(X).explained_variance_ratio_.cumsum(), VARIANCE)
    return {"raw": lambda X: X, "pca": lambda X: pca.transform(X)[:, :kept], "learned": network.codes}


def _guess(known: np.ndarray, targets: np.ndarray, held: np.ndarray, split: Split) -> np.ndarray:
    """A linear model's guesses for ``held``, with the penalty that does best on a ``split`` of ``known``."""
    # Centred, with rows of length 1 on average, so that one list of penalties suits all features.
    centre, length = known.mean(axis=0), np.sqrt(known.var(axis=0).sum()) or 1
    known, held = (known - centre) / length, (held - centre) / length
    model = LogisticRegression() if targets.ndim == 1 else Ridge()
    train, valid = split

    # A weight on every row divides the penalty, whose own argument differs between scikit-learn's versions.
    def loss(weight: float) -> float:
        model.fit(known[train], targets[train], sample_weight=weight)
        guesses = model.predict(known[valid]).reshape(targets[valid].shape)
        return np.mean(guesses != targets[valid] if targets.ndim == 1 else (guesses - targets[valid]) ** 2)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        best = first_best((0.1, 1.0, 10.0, 100.0, 1000.0), loss)
        return model.fit(known, targets, sample_weight=best).predict(held)


def _unexplained(
    kinds: dict[str, Features], seen: np.ndarray, unseen: np.ndarray, parts: list[np.ndarray], split: Split
) -> dict[str, np.ndarray]:
    """Each of the ``parts`` of the columns in turn is set to its mean, and guessed from what is left."""
    means, of_mean = seen.mean(axis=0), 0.0
    errors = {kind: np.zeros(len(unseen)) for kind in kinds}
    for hidden in parts:
        guessed, left = hidden[:GUESSED], np.isin(np.arange(len(means)), hidden, invert=True)
        truth = unseen[:, guessed]
        rest, unseen_rest = (np.where(left, rows, means) for rows in (seen, unseen))
        of_mean += np.square(truth - means[guessed]).sum(axis=1).mean()
        for kind, features in kinds.items():
            guess = _guess(features(rest), seen[:, guessed], features(unseen_rest), split)
            errors[kind] += np.square(guess.reshape(truth.shape) - truth).sum(axis=1)
    return {kind: 100 * error / (of_mean or 1) for kind, error in errors.items()}


def score(network: Network, data: Training, known: np.ndarray, held: np.ndarray, seed: int) -> Scores:
    """With labels, the errors of a logistic regression on each kind of feature, and of the network itself.

    Without, the squared error of a ridge regression on hidden columns, as a share of that of their mean.
    """
    X, y = data.X, data.y
    rng, first = np.random.default_rng(seed), np.arange(len(known)) < TRAINING_ROWS
    if y is not None:
        first[np.unique(y[known], return_index=True)[1]] = True
    known = known[first]
    labels, members = (None if values is None else values[known] for values in (y, data.groups))
    split = hold_out(len(known), labels, members, HELD_ROWS, rng)
    assert network.scaling
    seen, unseen = network.scaling(X[known]), network.scaling(X[held])
    kinds = _kinds(network, seen, seed)
    widths = {kind: features(seen[:1]).shape[1] for kind, features in kinds.items()}
    if y is not None:
        guesses = {kind: _guess(f(seen), y[known], f(unseen), split) for kind, f in kinds.items()}
        guesses["network"] = network.predict(X[held])
        return Scores({kind: 100.0 * (guess != y[held]) for kind, guess in guesses.items()}, True, widths)

    # The one-hot columns of one text column are hidden together, since each gives the others away.
    sources = data.schema.sources
    quarters = np.array_split(rng.permutation(np.unique(sources)), PARTS)
    parts = [rng.permutation(np.flatnonzero(np.isin(sources, one))) for one in quarters if len(one)]
    return Scores(_unexplained(kinds, seen, unseen, parts, split), False, widths)
