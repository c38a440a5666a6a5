"""What a user could have had with no tuning and without us: scikit-learn's boosting, an SVM, and a guess."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

#: A rival trains on at least so many rows, whatever the time.
LEAST_ROWS = 300


def rival(name: str, classes: bool, seed: int) -> Any:
    """The unfitted "boosting", "svm", "ridge" or "guess". It takes raw rows, which may hold NaN."""
    if name == "boosting":
        return (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(
            random_state=seed
        )
    if name == "guess":
        return DummyClassifier() if classes else DummyRegressor()
    if name == "ridge":
        last = Ridge()
    else:
        last = (
            SVC(random_state=seed)
            if classes
            else TransformedTargetRegressor(SVR(), transformer=StandardScaler())
        )
    return make_pipeline(SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler(), last)


def rival_guesses(
    name: str, X: np.ndarray, y: np.ndarray, classes: bool, unseen: np.ndarray, seed: int
) -> np.ndarray:
    model = rival(name, classes, seed)
    if name == "boosting":
        X = np.where(np.isnan(X).all(axis=0), 0, X)
        if classes and np.unique(y, return_counts=True)[1].min() < 2:  # Its own split needs two of each.
            model.set_params(early_stopping=False)
    return model.fit(X, y).predict(unseen)


def rival_seconds(name: str, rows: int, inputs: int, classes: int, unseen: int) -> float:
    """On two cores, for rows that are neither very easy nor very hard."""
    if name == "boosting":
        trees, leaves = 100 * (classes if classes > 2 else 1), min(31, rows / 20)
        return trees * (leaves * (6e-5 + 1e-6 * inputs) + rows * (5e-8 + 1e-9 * inputs))
    return 4e-10 * rows * (rows + 2 * unseen) * (inputs + 30) * (1 if classes else 2) if name == "svm" else 0


def affordable_rows(name: str, rows: int, inputs: int, classes: int, unseen: int, seconds: float) -> int:
    while rows > LEAST_ROWS and rival_seconds(name, rows, inputs, classes, unseen) > seconds:
        rows = max(LEAST_ROWS, int(0.9 * rows))
    return rows
