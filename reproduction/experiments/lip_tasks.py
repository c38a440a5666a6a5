"""The tasks of one fold. Each classifier chooses its settings among the training speakers."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from reproduction.errors import DivergenceError
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.kernel_weights import kernel_weights

#: At most so many training clips choose the weights, since a Gram matrix of them is kept for each part.
WEIGHING_ROWS = 1000


def _centred(data: Arrays, held_out: int, adapted: bool) -> np.ndarray:
    """Each row less the training speakers' mean. If ``adapted``, less the mean of its own speaker."""
    X, speakers = data["X"], data["speakers"]
    if not adapted:
        return X - X[speakers != held_out].mean(axis=0)
    return X - np.stack([X[speakers == one].mean(axis=0) for one in range(speakers.max() + 1)])[speakers]


def principal_components(
    data: Arrays, held_out: int, adapted: bool, most: int, backend: str
) -> dict[str, Any]:
    """Every row on the training speakers' first components, in (0, 1).

    The strong components are evened out, and the weak ones, which are mostly noise, stay weak. The slope of
    1.7 makes the sigmoid a normal distribution function, nearly.
    """
    X, known = _centred(data, held_out, adapted), data["speakers"] != held_out
    gram = (X @ X[known].T).astype(np.float64)
    pca = KernelPCA(max(1, min(most, known.sum() // 2)), kernel="precomputed", eigen_solver="dense")
    scores = pca.fit(gram[known]).transform(gram)
    variances = scores[known].var(axis=0)
    return {"X": expit(1.7 * scores / np.sqrt(variances + variances.mean() + 1e-30)).astype(np.float32)}


def train_svm(
    data: Arrays,
    held_out: int,
    labels: Sequence[int],
    penalties: Sequence[float],
    backend: str,
    adapted: bool = False,
) -> dict[str, Any]:
    """A linear one-against-rest SVM, with C chosen by cross-validation over the training speakers.

    ``labels`` are those of the rows of ``data["X"]`` whose speaker is not ``held_out``.
    """
    rows, test = _centred(data, held_out, adapted), data["speakers"] == held_out
    y, speakers, X = np.array(labels), data["speakers"][~test], rows[~test]
    gram = (X @ X.T).astype(np.float64)
    scale = gram.diagonal().mean() or 1.0  # so that one list of penalties suits any descriptor
    gram /= scale
    folds = GroupKFold(min(4, len(np.unique(speakers))))
    machines = [OneVsRestClassifier(SVC(C=C, kernel="precomputed")) for C in penalties]
    scores = [cross_val_score(m, gram, y, groups=speakers, cv=folds).mean() for m in machines]
    best = int(np.argmax(scores))
    predictions = machines[best].fit(gram, y).predict(rows[test] @ X.T / scale)
    return {"C": penalties[best], "validation_error": 100 * (1 - scores[best]), "predictions": predictions}


def _weighted(data: Arrays, held_out: int, y: np.ndarray, adapted: bool) -> tuple[np.ndarray, np.ndarray]:
    """The parts' weights, and rows of length 1 with the same angles between them as the weighted parts."""
    speakers = data["speakers"]
    known = np.flatnonzero(speakers != held_out)
    some = np.random.default_rng(0).permutation(len(known))[:WEIGHING_ROWS]

    def parts() -> Iterator[np.ndarray]:
        for start, end in pairwise(data["edges"]):
            part = _centred({"X": data["X"][:, start:end], "speakers": speakers}, held_out, adapted)
            # A part that varies by rounding alone stays small.
            yield part / np.float32(np.linalg.norm(part[known]) / len(known) ** 0.5 + 1e-3)

    grams = np.empty((len(data["traits"]), len(some), len(some)), np.float32)
    for gram, part in zip(grams, parts(), strict=True):
        rows = part[known[some]]
        np.matmul(rows, rows.T, out=gram)
    weights = kernel_weights(grams, data["traits"], y[some], speakers[known[some]])
    kernel = 1e-4 * np.eye(len(speakers))
    for weight, part in zip(weights, parts(), strict=True):
        kernel += weight * (part @ part.T)
    return weights, normalize(np.linalg.cholesky(kernel))


def weigh_parts(
    data: Arrays,
    held_out: int,
    labels: Sequence[int],
    adapted: bool,
    penalties: Sequence[float],
    most: int,
    backend: str,
) -> dict[str, Any]:
    """The ``weights`` of the parts in ``data``, and the SVM and the principal components that follow."""
    weights, X = _weighted(data, held_out, np.array(labels), adapted)
    rows = {"X": X, "speakers": data["speakers"]}
    svm = train_svm(rows, held_out, labels, penalties, backend)
    return {"weights": weights} | svm | principal_components(rows, held_out, False, most, backend)


def train_network(
    data: Arrays, stack: Settings, finetuning: Settings, rates: Sequence[float], seed: int, backend: str
) -> dict[str, Any]:
    """Pre-train, let the ``validation`` rows choose the rate and the epochs, and fine-tune on all rows.

    That last run has nothing to stop it, and can collapse at a high rate. If it fits the training speakers
    worse than the validated network does, that one is kept.
    """
    X, y, held = data["X"], data["y"], data["validation"]
    try:
        pretrained = StackedAutoencoder(**stack, backend=backend, random_state=seed).fit(X)

        def mlp(**changes: Any) -> FineTunedClassifier:
            return FineTunedClassifier(
                pretrained, **{**finetuning, **changes}, backend=backend, random_state=seed
            )

        trials = [mlp(learning_rate=r).fit(X[~held], y[~held], X_val=X[held], y_val=y[held]) for r in rates]
        best = min(trials, key=lambda trial: min(trial.validation_errors_))
        final = mlp(learning_rate=best.learning_rate, epochs=best.best_epoch_, validation_fraction=0).fit(
            X, y
        )
    except DivergenceError as error:
        return {"diverged": str(error)}
    kept = max(final, best, key=lambda model: model.score(X, y))
    return {
        "refitted": kept is final,
        "finetuning_rate": best.learning_rate,
        "best_epoch": best.best_epoch_,
        "validation_error": 100 * min(best.validation_errors_),
        "predictions": kept.predict(data["X_test"]),
    }
