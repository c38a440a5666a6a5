"""The two classifiers of one fold. Each chooses its settings among the training speakers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from reproduction.errors import DivergenceError
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier


def train_svm(
    data: Arrays, held_out: int, labels: Sequence[int], penalties: Sequence[float], backend: str
) -> dict[str, Any]:
    """A linear one-against-rest SVM, with C chosen by cross-validation over the training speakers.

    ``labels`` are those of the rows of ``data["X"]`` whose speaker is not ``held_out``.
    """
    test = data["speakers"] == held_out
    y, speakers, X = np.array(labels), data["speakers"][~test], data["X"][~test]
    centre = X.mean(axis=0)
    X = X - centre
    gram = (X @ X.T).astype(np.float64)
    scale = gram.diagonal().mean() or 1.0  # so that one list of penalties suits any descriptor
    gram /= scale
    folds = GroupKFold(min(4, len(np.unique(speakers))))
    machines = [OneVsRestClassifier(SVC(C=C, kernel="precomputed")) for C in penalties]
    scores = [cross_val_score(m, gram, y, groups=speakers, cv=folds).mean() for m in machines]
    best = int(np.argmax(scores))
    predictions = machines[best].fit(gram, y).predict((data["X"][test] - centre) @ X.T / scale)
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
