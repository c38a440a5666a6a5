"""The scored models behind Tables 2 to 4 of Sui et al., and the cells and tests that come from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reproduction.report.cells import Cell, judge, wilson
from reproduction.report.significance import mcnemar
from reproduction.report.tables import as_json

TITLES = {"mnist": "MNIST", "digits": "scikit-learn's 8×8 digits (substitute data, not MNIST)"}


@dataclass(frozen=True)
class Model:
    """``predictions`` has a digit for each test image, and ``wrong`` the places of the mistakes."""

    name: str
    seed: int
    settings: dict[str, Any]
    validation_error: float
    predictions: str
    wrong: list[int]
    history: dict[str, Any]

    @classmethod
    def scored(cls, name: str, seed: int, outcome: Mapping[str, Any], labels: np.ndarray) -> "Model":
        """The only use of the test ``labels``."""
        history = {
            key: outcome[key]
            for key in ("search", "trials", "rejected", "restarts", "best_epoch")
            if key in outcome
        }
        return cls(
            name,
            seed,
            as_json(outcome["settings"]),
            float(outcome["validation_error"]),
            "".join(map(str, outcome["predictions"])),
            np.flatnonzero(outcome["predictions"] != labels).tolist(),
            as_json(history),
        )

    @property
    def errs(self) -> np.ndarray:
        """Whether it errs on each test image."""
        return np.isin(np.arange(len(self.predictions)), self.wrong)

    @property
    def error(self) -> float:
        return 100 * len(self.wrong) / len(self.predictions)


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
        track, models = "improved" if name.startswith("improved") else "paper", self.named(name)
        if not models:
            return Cell(row, column, track, published=published, verdict="not run", reason=f"model {name}")
        runs = [model.error for model in models]
        value = float(np.mean(runs))
        low, high = wilson(value, len(models[0].predictions))
        if published is None:
            return Cell(row, column, track, value, low, high, runs)
        same = self.dataset == "mnist"
        judged = judge(low, high, published, lower_is_better=True, budget=self.budget, same_data=same)
        return Cell(row, column, track, value, low, high, runs, published, *judged)

    def mcnemar_tests(self, first: str, second: str) -> list[dict[str, Any]]:
        """For each seed that both have: the images on which only one of them errs, and McNemar's p."""
        return [
            {
                "first": first,
                "second": second,
                "seed": a.seed,
                "only_first": int((a.errs & ~b.errs).sum()),
                "only_second": int((b.errs & ~a.errs).sum()),
                "p": mcnemar(a.errs, b.errs),
            }
            for a in self.named(first)
            for b in self.named(second)
            if a.seed == b.seed
        ]
