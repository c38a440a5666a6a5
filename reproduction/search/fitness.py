"""What a swarm minimises: the paper's fitness, or a loss on validation rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.settings import Stack
from reproduction.search.ties import first_best

#: The clusterings that stand in for labels, and the principal components in which they are made.
CLUSTERS, COMPONENTS = (8, 16, 32), 32
#: Penalties of the ridge regression, as shares of the codes' mean variance.
PENALTIES = (0.001, 0.03, 1.0)
#: A network that trains with noise may be too sure or too unsure. Its logits are tried at these multiples.
SHARPNESSES = (1.0, 0.5, 0.7, 1.4, 2.0)


def _in_input_space(model: StackedAutoencoder, X: np.ndarray) -> float:
    """The squared error of rows that are encoded by all the layers, and decoded by them all."""
    rebuilt, linear = model.transform(X), model.decoder == "linear" and model.cost != "ce"
    for depth in reversed(range(len(model.weights_))):
        rebuilt = rebuilt @ model.weights_[depth].T + model.visible_biases_[depth]
        rebuilt = rebuilt if linear and not depth else expit(rebuilt)
    return np.square(rebuilt - X).sum(axis=1).mean()


#: The readings of "the reconstruction error of the last layer". The first is Eq. 15, with its penalty.
PAPER_FITNESSES: dict[str, Callable[[StackedAutoencoder, np.ndarray], float]] = {
    "objective": lambda model, X: model.objective(X)[-1],
    "reconstruction": lambda model, X: model.set_params(noise=0).objective(X)[-1],
    "per-input": lambda model, X: model.objective(X)[-1] / len(model.weights_[-1]),
    "input-space": _in_input_space,
}


def paper_fitness(X: np.ndarray, stack: Stack, seed: int, backend: str, name: str = "objective") -> float:
    """Pre-train on ``X``, and measure there."""
    return float(PAPER_FITNESSES[name](StackedAutoencoder.of(stack, seed, backend).fit(X), X))


@dataclass(frozen=True)
class Score:
    """A squared error on validation rows, and the share that is wrong (NaN without labels), in percent."""

    fitness: float
    error: float = np.nan


def brier_losses(probabilities: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Half the Brier score: like the error it runs from 0 to 100, but it has no ties and less noise.

    ``truth`` is one-hot, and all false in a row whose class the model does not know.
    """
    return 50 * (np.square(probabilities - truth).sum(axis=1) + ~truth.any(axis=1))


def best_sharpness(logits: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """The one of :data:`SHARPNESSES` with the least :func:`brier_losses`, and those."""
    tried = ((factor, brier_losses(softmax(factor * logits, axis=1), truth)) for factor in SHARPNESSES)
    return first_best(tried, lambda pair: pair[1].mean())


def clusters(X: np.ndarray, X_val: np.ndarray, seed: int) -> list[np.ndarray]:
    """The k-means clusters, one-hot, of the training rows and of the validation rows, which shape none."""
    pca = PCA(min(COMPONENTS, *X.shape), svd_solver="randomized", random_state=seed)
    with np.errstate(invalid="ignore", divide="ignore"):  # the shares of a variance of 0
        points = pca.fit(X).transform(X)
    most = max(1, min(len(np.unique(points.round(4), axis=0)), len(points) // 2))
    fits = [KMeans(min(k, most), n_init=1, random_state=seed).fit(points) for k in CLUSTERS]
    both = points, pca.transform(X_val)
    return [
        np.hstack([np.eye(fit.n_clusters, dtype="f")[fit.predict(rows)] for fit in fits]) for rows in both
    ]


def cluster_losses(codes: np.ndarray, unseen: np.ndarray, members: Sequence[np.ndarray]) -> np.ndarray:
    """How badly a ridge regression tells each validation row's :func:`clusters` from its codes.

    The targets are the same for every network, so widths and depths can be compared.
    """
    codes, (known, truth) = codes.astype(float), members
    spread = len(codes) * codes.var(axis=0).mean() + 1e-9
    guesses = (Ridge(share * spread).fit(codes, known).predict(unseen.astype(float)) for share in PENALTIES)
    return first_best(
        (50 * np.square(guess - truth).sum(axis=1) / len(CLUSTERS) for guess in guesses), np.mean
    )
