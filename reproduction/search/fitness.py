"""What a swarm minimises: the paper's fitness, or a probe after each stage, so a weak stack stops early."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from reproduction.datasets.splits import Data
from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.settings import Finetuning, Stack

#: The clusterings that stand in for labels, and the principal components in which they are made.
CLUSTERS, COMPONENTS = (8, 16, 32), 32
#: Penalties of the ridge regression, as shares of the codes' mean variance.
PENALTIES = (0.001, 0.03, 1.0)
#: The epochs that each stage adds to every layer, and the epochs of the probe after it. A first stage of
#: one epoch would be cheaper, but its ranks say little about the last.
STAGE_EPOCHS, PROBE_EPOCHS = (3, 6), (2, 4)
STAGES = len(STAGE_EPOCHS)
#: A candidate goes on if it is among this share of the best that reached the stage before it.
SURVIVORS = 1 / 3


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


def judged(model: FineTunedClassifier, X: np.ndarray, y: np.ndarray) -> Score:
    """Half the Brier score: like the error it runs from 0 to 100, but it has no ties and less noise."""
    probabilities, truth = model.predict_proba(X), y[:, None] == model.classes_
    squares = np.square(probabilities - truth).sum(axis=1) + ~truth.any(axis=1)
    wrong = model.classes_[probabilities.argmax(axis=1)] != y
    return Score(50 * float(squares.mean()), 100 * float(wrong.mean()))


def labelled_probe(stack: StackedAutoencoder, data: Data, finetuning: Finetuning) -> Score:
    """Fine-tune a copy briefly. A linear probe would miss what fine-tuning can make of a stack."""
    model = FineTunedClassifier.of(stack, finetuning, stack.random_state, stack.backend)
    return judged(model.fit(data.X, data.y), data.X_val, data.y_val)


def clusters(data: Data, seed: int) -> list[np.ndarray]:
    """The k-means clusters, one-hot, of the training rows and of the validation rows, which shape none."""
    pca = PCA(min(COMPONENTS, *data.X.shape), svd_solver="randomized", random_state=seed)
    with np.errstate(invalid="ignore", divide="ignore"):  # the shares of a variance of 0
        points = pca.fit(data.X).transform(data.X)
    most = max(1, min(len(np.unique(points.round(4), axis=0)), len(points) // 2))
    fits = [KMeans(min(k, most), n_init=1, random_state=seed).fit(points) for k in CLUSTERS]
    both = points, pca.transform(data.X_val)
    return [np.hstack([np.eye(fit.n_clusters, dtype="f")[fit.predict(X)] for fit in fits]) for X in both]


def label_free_probe(stack: StackedAutoencoder, data: Data) -> Score:
    """How well a ridge regression tells a row's :func:`clusters` from its codes.

    The targets are the same for every stack, so widths and depths can be compared.
    """
    codes, unseen = (stack.transform(rows).astype(float) for rows in (data.X, data.X_val))
    (known, truth), spread = data.clusters, len(codes) * codes.var(axis=0).mean() + 1e-9
    guesses = (Ridge(share * spread).fit(codes, known).predict(unseen) for share in PENALTIES)
    least = min(float(np.square(guess - truth).sum(axis=1).mean()) for guess in guesses)
    return Score(50 * least / len(CLUSTERS))


def stages(stack: StackedAutoencoder, data: Data, probe: Finetuning, probed: bool = True) -> Iterator[Score]:
    """Train ``stack`` on, and yield its score after each stage, or after the last alone if not ``probed``.

    A stack that diverges ends with the worst score.
    """
    try:
        for number, (epochs, probe_epochs) in enumerate(zip(STAGE_EPOCHS, PROBE_EPOCHS, strict=True), 1):
            stack.set_params(epochs=epochs, warm_start=True).fit(data.X)
            if probed or number == STAGES:
                brief = replace(probe, epochs=probe_epochs)
                yield labelled_probe(stack, data, brief) if data.labelled else label_free_probe(stack, data)
    except DivergenceError:
        yield Score(np.inf)


def train_candidate(
    data: Data, stack: Stack, probe: Finetuning, limits: Sequence[float], seed: int, backend: str
) -> list[Score]:
    """The score after each stage, up to the first whose fitness is above its limit."""
    scores = []
    for at, score in enumerate(stages(StackedAutoencoder.of(stack, seed, backend), data, probe)):
        scores.append(score)
        if at < len(limits) and score.fitness > limits[at]:
            break
    return scores


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """The fitness to reach in each stage but the last, given the earlier candidates' in theirs."""
    reached = ([curve[at] for curve in curves if len(curve) > at] for at in range(STAGES - 1))
    return [sorted(scores)[int(SURVIVORS * len(scores))] if scores else np.inf for scores in reached]
