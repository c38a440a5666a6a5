"""The rows of Table 4 that end in a linear SVM: on the pixels, or on the features of an mLDAE."""

import warnings
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from reproduction.experiments.tasks import Arrays
from reproduction.models.linear import linear_denoiser, linear_features


def train_linear(data: Arrays, C: float, q: float | None, backend: str) -> dict[str, Any]:
    """With ``q``, an mLDAE comes first. ``X_test`` is predicted if there is one."""
    parts = {name: data[name] for name in ("X", "X_val", "X_test") if name in data}
    if q is not None:
        W, b = linear_denoiser(data["X"], q)
        parts = {name: linear_features(rows, W, b) for name, rows in parts.items()}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine = LinearSVC(C=C, dual=True, tol=0.1, random_state=0).fit(parts["X"], data["y"])
    result = {"validation_error": 100 * (1 - machine.score(parts["X_val"], data["y_val"]))}
    return result | ({"predictions": machine.predict(parts["X_test"])} if "X_test" in parts else {})
