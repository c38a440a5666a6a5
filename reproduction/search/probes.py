"""The fitnesses of the improved search. Both are squared errors on validation rows, in percent."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier

Arrays = Mapping[str, np.ndarray]
#: The clusterings that stand in for labels, and the principal components in which they are made.
CLUSTERS, COMPONENTS = (8, 16, 32), 32
#: Penalties of the ridge regression, as shares of the codes' mean variance.
PENALTIES = (0.001, 0.03, 1.0)


class Score(NamedTuple):
    """``error`` is the percentage of wrong validation rows, or NaN without labels."""

    fitness: float
    error: float = np.nan


def judged(model: FineTunedClassifier, X: np.ndarray, y: np.ndarray) -> Score:
    """Half the Brier score: like the error it runs from 0 to 100, but it has no ties and less noise."""
    probabilities, truth = model.predict_proba(X), y[:, None] == model.classes_
    squares = np.square(probabilities - truth).sum(axis=1) + ~truth.any(axis=1)
    wrong = model.classes_[probabilities.argmax(axis=1)] != y
    return Score(50 * float(squares.mean()), 100 * float(wrong.mean()))


def labelled_probe(stack: StackedAutoencoder, data: Arrays, **finetuning: Any) -> Score:
    """Fine-tune a copy briefly. A linear probe would miss what fine-tuning can make of a stack."""
    model = FineTunedClassifier(stack, optimizer="adam", validation_fraction=0, **finetuning)
    return judged(model.fit(data["X"], data["y"]), data["X_val"], data["y_val"])


def clusters(X: np.ndarray, X_val: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Each row's k-means cluster for each of :data:`CLUSTERS`, one-hot. ``X_val`` shapes none of them."""
    pca = PCA(min(COMPONENTS, *X.shape), svd_solver="randomized", random_state=seed)
    with np.errstate(invalid="ignore", divide="ignore"):  # the shares of a variance of 0
        points = pca.fit(X).transform(X)
    most = max(1, min(len(np.unique(points.round(4), axis=0)), len(X) // 2))
    fits = [KMeans(min(k, most), n_init=1, random_state=seed).fit(points) for k in CLUSTERS]
    return {
        name: np.hstack([np.eye(fit.n_clusters, dtype="f")[fit.predict(rows)] for fit in fits])
        for name, rows in (("clusters", points), ("clusters_val", pca.transform(X_val)))
    }


def label_free_probe(stack: StackedAutoencoder, data: Arrays) -> Score:
    """How well a ridge regression tells a row's :func:`clusters` from its codes.

    The targets are the same for every stack, so widths and depths can be compared.
    """
    codes, targets = stack.transform(data["X"]), data["clusters"]
    centre, shares = codes.mean(axis=0), targets.mean(axis=0)
    codes, unseen = codes - centre, stack.transform(data["X_val"]) - centre
    gram, products = (codes.T @ codes).astype(float), codes.T @ (targets - shares)
    ridge = (gram.diagonal().mean() + 1e-9) * np.eye(len(gram))
    guesses = (unseen @ np.linalg.solve(gram + p * ridge, products) + shares for p in PENALTIES)
    least = min(np.square(guess - data["clusters_val"]).sum(axis=1).mean() for guess in guesses)
    return Score(50 * float(least) / len(CLUSTERS))
