"""The scored models behind Tables 2 to 4, and the cells and tests that come from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from reproduction.experiments.mnist.methods import History, LinearSettings, Outcome
from reproduction.experiments.mnist.registry import METHODS
from reproduction.models.settings import Settings
from reproduction.report.cells import Cell, Test, mcnemar, wilson


@dataclass(frozen=True)
class Model:
    """``predictions`` has a digit for each test image, and ``wrong`` the places of the mistakes."""

    name: str
    seed: int
    settings: LinearSettings | Settings
    validation_error: float
    predictions: str
    wrong: list[int]
    history: History

    @classmethod
    def scored(cls, name: str, seed: int, outcome: Outcome, labels: np.ndarray) -> Self:
        """The only use of the test ``labels``."""
        digits, wrong = "".join(map(str, outcome.predictions)), np.flatnonzero(outcome.predictions != labels)
        error = outcome.validation_error
        return cls(name, seed, outcome.settings, error, digits, wrong.tolist(), outcome.history)

    @property
    def errs(self) -> np.ndarray:
        """Whether it errs on each test image."""
        return np.isin(np.arange(len(self.predictions)), self.wrong)

    @property
    def error(self) -> float:
        return 100 * len(self.wrong) / len(self.predictions)


@dataclass(frozen=True)
class McNemar(Test):
    """Two models of one seed, and the images on which only one of them errs."""

    first: str
    second: str
    seed: int
    only_first: int
    only_second: int


@dataclass(frozen=True)
class Models:
    dataset: str
    budget: str
    models: Sequence[Model]

    def named(self, *names: str) -> list[Model]:
        """In the order of the names, and then of the seeds."""
        by_seed = sorted(self.models, key=lambda model: model.seed)
        return [model for name in names for model in by_seed if model.name == name]

    def cell(self, name: str, row: str, column: str, published: float | None) -> Cell:
        """The mean over seeds, with Wilson's interval for that share of the test images."""
        cell, models = Cell(name, row, column, METHODS[name].track, published=published), self.named(name)
        if not models:
            return replace(cell, verdict="not run", reason=f"model {name}")
        runs = [model.error for model in models]
        low, high = wilson(value := float(np.mean(runs)), len(models[0].predictions))
        cell = replace(cell, value=value, low=low, high=high, runs=runs)
        return cell.judged(lower_is_better=True, budget=self.budget, same_data=self.dataset == "mnist")

    def mcnemar_tests(self, first: str, second: str) -> list[McNemar]:
        """For each seed that both have."""
        both = product(self.named(first), self.named(second))
        pairs = [(a.seed, a.errs, b.errs) for a, b in both if a.seed == b.seed]
        return [
            McNemar(first, second, seed, int((a & ~b).sum()), int((b & ~a).sum()), p=mcnemar(a, b))
            for seed, a, b in pairs
        ]
