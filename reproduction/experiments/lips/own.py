"""A researcher's own descriptors or estimator, as a further row on the same folds."""

import inspect
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import clone

from reproduction.errors import UserError
from reproduction.experiments.lips.paper import BUDGETS
from reproduction.experiments.lips.protocol import Describe, Descriptor, Fold, Method, Outcome
from reproduction.experiments.lips.svm import train_svm
from reproduction.files import sha256
from reproduction.running.runner import Runner
from reproduction.running.store import key_of
from reproduction.running.timing import kernel_seconds


def estimator_of(place: str) -> Any:
    """A new estimator from ``MODULE:NAME``, which is one, its class, or a function that makes one."""
    if ":" not in place:
        raise UserError(f"--method {place} is not MODULE:NAME, such as sklearn.linear_model:RidgeClassifier.")
    try:
        found = resolve_name(place)
        made = clone(found, safe=False) if hasattr(found, "fit") and not inspect.isclass(found) else found()
    except Exception as error:
        raise UserError(f"--method {place} cannot be loaded: {type(error).__name__}: {error}") from None
    if not (hasattr(made, "fit") and hasattr(made, "predict")):
        raise UserError(f"--method {place} gives a {type(made).__name__}, which lacks fit or predict.")
    return made


def fit_estimator(X: np.ndarray, fold: Fold, place: str, version: str, seed: int) -> Outcome:
    """``version`` only keeps the store from answering for an edited estimator."""
    estimator, known = estimator_of(place), fold.known
    try:
        settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
        if unseeded := [
            name for name, value in settings.items() if name.endswith("random_state") and value is None
        ]:
            estimator.set_params(**dict.fromkeys(unseeded, seed))
        grouped = "groups" in inspect.signature(estimator.fit).parameters or (
            hasattr(estimator, "cv") and hasattr(estimator, "refit")
        )
        estimator.fit(X[known], fold.y[known], **({"groups": fold.speakers[known]} if grouped else {}))
        predictions = np.asarray(estimator.predict(X[~known]))
    except Exception as error:
        raise UserError(f"--method {place} failed: {type(error).__name__}: {error}") from None
    if predictions.shape != ((~known).sum(),) or not np.isin(predictions, fold.y[known]).all():
        raise UserError(f"--method {place} must predict one of the training classes for each clip.")
    return Outcome(predictions.astype(int))


@dataclass(frozen=True)
class Own:
    """The ``estimator``, or else the linear SVM, on the ``given`` features, or else on the ``descriptor``."""

    descriptor: Descriptor
    given: np.ndarray | None = field(repr=False)
    estimator: str | None
    version: str

    def settings(self, budget: str) -> object:
        descriptor = self.descriptor if self.given is None else "the user's file"
        return {"descriptor": descriptor, "estimator": self.estimator}

    def features(self, describe: Describe, budget: str) -> np.ndarray:
        return np.sqrt(describe(self.descriptor)) if self.given is None else describe(self.given)

    def train(self, runner: Runner, features: np.ndarray, fold: Fold, budget: str, seed: int) -> Outcome:
        call = partial(train_svm, features, fold, BUDGETS[budget].penalties)
        if self.estimator:
            call = partial(fit_estimator, features, fold, self.estimator, self.version, seed)
        return runner.call(call, self.estimate(features.shape, budget))

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        return kernel_seconds(shape[0])


def own_method(
    describing: Mapping[str, Any], file: Path | None, given: np.ndarray | None, estimator: str | None
) -> tuple[Method, str]:
    """The row, and a mark for its finished models, which changes with all that it is made from."""
    settings: Any = {name: tuple(one) if isinstance(one, list) else one for name, one in describing.items()}
    descriptor = Descriptor(**settings or {"segments": 3})
    source = ""
    if estimator:
        estimator_of(estimator)
        path = getattr(sys.modules[estimator.partition(":")[0]], "__file__", None)
        source = sha256(Path(path)) if path else ""
    version = key_of(descriptor, given, estimator, source)[:8]
    what = (
        os.fsencode(file.name).decode(errors="replace")
        if file
        else "your LBP-TOP"
        if describing
        else "3 segments"
    )
    method = Method(
        f"Yours: {estimator or 'SVM'} on {what}", "yours", Own(descriptor, given, estimator, version), "zhao"
    )
    return method, f"+{version}"
