"""The scored models behind Tables 2 to 4, and the cells and tests that come from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import hypot
from typing import Self

import numpy as np

from reproduction.experiments.mnist.methods import History, LinearSettings, Outcome
from reproduction.experiments.mnist.registry import METHODS
from reproduction.models.settings import Ladders, Settings
from reproduction.report.cells import AT_CHANCE, Cell, Interval, Test, mcnemar, spread, wilson

#: A network with this validation error has failed to train. Guessing gives 90.
CHANCE = 80
#: Two test errors match if they differ by less than this: about two standard errors on MNIST.
MARGIN = 0.2


@dataclass(frozen=True)
class Model:
    """``predictions`` has a digit for each test image, and ``wrong`` the places of the mistakes."""

    name: str
    seed: int
    settings: LinearSettings | Settings | Ladders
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
class Gap(Interval):
    """The first's test error less the second's. ``seeds`` is the lesser of their numbers."""

    first: str
    second: str
    seeds: int

    def remarked(self, cells: Sequence[Cell]) -> str:
        """Its text, with the failed seeds that it leaves out on either side."""
        sides = (cell for cell in cells if cell.id in (self.first, self.second))
        return self.text() + "".join(f" ({one.id}: {one.failed_seeds})" for one in sides if one.failed_seeds)


@dataclass(frozen=True)
class Models:
    dataset: str
    budget: str
    models: Sequence[Model]
    reading: str

    def named(self, *names: str) -> list[Model]:
        """In the order of the names, and then of the seeds."""
        by_seed = sorted(self.models, key=lambda model: model.seed)
        return [model for name in names for model in by_seed if model.name == name]

    def failed(self, model: Model) -> bool:
        """At the smoke budget no network is meant to learn."""
        return model.validation_error >= CHANCE and self.budget != "smoke"

    def trained(self, name: str) -> list[Model]:
        return [model for model in self.named(name) if not self.failed(model)]

    def cell(self, name: str, row: str, column: str, published: float | None) -> Cell:
        """The mean over seeds. Its interval adds, in squares, Wilson's for the images and the seeds' own."""
        cell, models = Cell(name, row, column, METHODS[name].track, published=published), self.trained(name)
        if not (seeds := len(self.named(name))):
            return replace(cell, verdict="not run", reason=f"model {name}")
        if failed := seeds - len(models):
            cell = replace(cell, reason=f"{failed} of {seeds} seeds {AT_CHANCE}")
        if not models:
            return replace(cell, verdict="failed")
        value = float(np.mean(runs := [model.error for model in models]))
        below, above = (hypot(end - value, spread(runs)) for end in wilson(value, len(models[0].predictions)))
        cell = replace(
            cell, value=value, low=max(value - below, 0.0), high=min(value + above, 100.0), runs=runs
        )
        return cell.judged(lower_is_better=True, budget=self.budget, same_data=self.dataset == "mnist")

    def gap(self, first: str, second: str) -> Gap | None:
        """Paired by image. Its interval adds, in squares, those of the images and of each side's seeds."""
        if not all(sides := [self.trained(first), self.trained(second)]):
            return None
        a, b = (100 * np.mean([model.errs for model in side], axis=0) for side in sides)
        mean, half = (
            float(np.mean(a - b)),
            hypot(spread(a - b), *(spread([m.error for m in s]) for s in sides)),
        )
        return Gap(mean, mean - half, mean + half, first, second, min(map(len, sides)))

    def mcnemar_tests(self, first: str, second: str) -> list[McNemar]:
        """For each seed that both have."""
        both = product(self.trained(first), self.trained(second))
        pairs = [(a.seed, a.errs, b.errs) for a, b in both if a.seed == b.seed]
        return [
            McNemar(first, second, seed, int((a & ~b).sum()), int((b & ~a).sum()), p=mcnemar(a, b))
            for seed, a, b in pairs
        ]
