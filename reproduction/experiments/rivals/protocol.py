"""The cases, their splits and the methods. Only :func:`run` sees a test label."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC

from reproduction.datasets.pmlb import RawTable
from reproduction.datasets.splits import Dataset
from reproduction.files import digest
from reproduction.learning.fitting import TWO_CORES, Targets, fit_network
from reproduction.learning.rivals import rival_guesses
from reproduction.models.settings import Ladders
from reproduction.running.runner import Runner

FOLDS = 5


@dataclass(frozen=True)
class Budget:
    """The ``time_limit`` of a fit on images and on a table, and the unlabelled rows that self-training gets.

    ``rows`` limits the training rows, for the smoke budget alone.
    """

    images: float
    table: float
    self_trained: int
    labels: int = 1000
    rows: int | None = None


BUDGETS = {
    "smoke": Budget(0.1, 0.1, 20, labels=100, rows=300),
    "quick": Budget(60, 4, 1000),
    "standard": Budget(1200, 20, 4000),
    "large": Budget(7200, 300, 20_000),
}


@dataclass(frozen=True)
class Split:
    """What a method is given. ``y`` is NaN where a row has no label. ``pixels`` share one scale already."""

    X: np.ndarray
    y: np.ndarray
    X_test: np.ndarray
    classes: bool
    pixels: bool = False


class Case(Protocol):
    @property
    def budget(self) -> Budget: ...

    @property
    def name(self) -> str: ...

    @property
    def checksum(self) -> str: ...

    @property
    def methods(self) -> tuple[str, ...]: ...

    @property
    def seconds(self) -> float: ...

    def split(self, seed: int) -> tuple[Split, np.ndarray]:
        """With the test labels."""


@dataclass(frozen=True)
class FewLabels:
    """Each seed draws its own labelled rows, as many of each class."""

    dataset: Dataset
    budget: Budget
    methods = ("ours", "no-reconstruction", "svm", "self-training")

    @property
    def name(self) -> str:
        return self.dataset.name

    @cached_property
    def checksum(self) -> str:
        return self.dataset.checksum()

    @property
    def seconds(self) -> float:
        return self.budget.images

    def split(self, seed: int) -> tuple[Split, np.ndarray]:
        X, labels = map(np.concatenate, zip(self.dataset.train, self.dataset.valid, strict=True))
        order = np.random.default_rng(seed).permutation(len(X))[: self.budget.rows]
        X, labels, y = X[order], labels[order], np.full(len(order), np.nan)
        for label in (classes := np.unique(labels)):
            y[np.flatnonzero(labels == label)[: self.budget.labels // len(classes)]] = label
        return Split(X, y, self.dataset.test.X, classes=True, pixels=True), self.dataset.test.y


@dataclass(frozen=True)
class RealTable:
    """One fixed shuffle is dealt into five folds. Each seed tests on its own, and trains on the others."""

    table: RawTable
    budget: Budget

    @property
    def name(self) -> str:
        return self.table.name

    @cached_property
    def checksum(self) -> str:
        return digest(self.table.X, self.table.y)

    @property
    def methods(self) -> tuple[str, ...]:
        return "ours", "boosting", "svm" if self.table.classes else "ridge"

    @property
    def seconds(self) -> float:
        return self.budget.table

    def split(self, seed: int) -> tuple[Split, np.ndarray]:
        _, X, y, classes = self.table
        order = np.random.default_rng(0).permutation(len(y))
        tested = np.arange(len(y)) % FOLDS == seed % FOLDS
        known, test = order[~tested][: self.budget.rows], order[tested]
        return Split(X[known], y[known].astype(float), X[test], classes), y[test]


Guesses = tuple[np.ndarray, Ladders | None]


def _ours(reconstructs: bool, runner: Runner, split: Split, case: Case, seed: int) -> Guesses:
    known = ~np.isnan(split.y)
    targets = Targets.of(split.y[known], known, classes=split.classes)
    learned = fit_network(runner, split.X, targets, None, case.seconds, seed, reconstructs)
    return learned.network.predict(split.X_test), learned.settings


def fit_rival(split: Split, name: str, self_trained: int, seed: int) -> np.ndarray:
    known = ~np.isnan(split.y)
    if name == "self-training":
        rows = known | (np.cumsum(~known) <= self_trained)
        model = SelfTrainingClassifier(CalibratedClassifierCV(SVC(), cv=3, ensemble=False))
        return model.fit(split.X[rows], np.where(known, split.y, -1)[rows].astype(int)).predict(split.X_test)
    if split.pixels:
        return SVC(random_state=seed).fit(split.X[known], split.y[known]).predict(split.X_test)
    return rival_guesses(name, split.X[known], split.y[known], split.classes, split.X_test, seed)


def _rival(name: str, runner: Runner, split: Split, case: Case, seed: int) -> Guesses:
    call = partial(fit_rival, split, name, case.budget.self_trained, seed)
    return runner.call(call, METHODS[name].share * case.seconds), None


@dataclass(frozen=True)
class Method:
    """``share`` is its estimated time on one core, over the case's time limit."""

    title: str
    guess: Callable[[Runner, Split, Case, int], Guesses]
    share: float


METHODS = {
    "ours": Method("Ours", partial(_ours, True), TWO_CORES),
    "no-reconstruction": Method("Ours, reconstruction off", partial(_ours, False), 0.3),
    "boosting": Method("Boosting", partial(_rival, "boosting"), 0.08),
    "svm": Method("RBF SVM", partial(_rival, "svm"), 0.01),
    "ridge": Method("Ridge", partial(_rival, "ridge"), 0.001),
    "self-training": Method("Self-training", partial(_rival, "self-training"), 0.15),
}


@dataclass(frozen=True)
class Run:
    """The test ``error`` in percent. For a quantity it is the RMSE over the test rows' deviation."""

    method: str
    seed: int
    error: float
    classes: bool
    settings: Ladders | None = None


def run(case: Case, method: str, seed: int, runner: Runner) -> Run:
    split, truth = case.split(seed)
    guesses, settings = METHODS[method].guess(runner, split, case, seed)
    error = (
        np.mean(guesses != truth) if split.classes else np.sqrt(np.mean((guesses - truth) ** 2) / truth.var())
    )
    return Run(method, seed, 100 * float(error), split.classes, settings)
