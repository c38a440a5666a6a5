"""The tasks of one fold. Each classifier chooses its settings among the training speakers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.decomposition import KernelPCA
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from reproduction.errors import DivergenceError
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier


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
