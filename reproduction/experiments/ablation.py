"""Eq. 14 of Sui et al. as printed, against its other readings. No test row is used."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reproduction.datasets.splits import Dataset
from reproduction.errors import DivergenceError
from reproduction.experiments.pso_msda import MSDA, Training
from reproduction.experiments.tasks import Arrays, Settings
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.running.runner import Runner, Task

READINGS = {
    "Eq. 14 as printed": {"cost": "sse", "curvature": "printed"},
    "Gauss-Newton": {"cost": "sse"},
    "Linear decoder": {"cost": "sse", "decoder": "linear"},
    "Cross-entropy": {"cost": "ce"},
}
#: The two learning rates of Table 3, and the mask-out probability.
RATES, NOISE = (0.01, 0.2), 0.5


@dataclass(frozen=True)
class Budget:
    """One layer of ``units`` on the first ``rows``."""

    training: Training
    units: int
    rows: int
    seeds: int


BUDGETS = {
    "smoke": Budget(Training(1, 1), 16, 200, 2),
    "quick": Budget(Training(3, 10), 300, 5000, 3),
    "standard": Budget(Training(8, 15), 500, 10_000, 3),
    "large": Budget(Training(50, 50), 1000, 50_000, 10),
}


def rate_layer(
    data: Arrays, stack: Settings, finetuning: Settings, seed: int, backend: str
) -> dict[str, Any]:
    """The validation error of a logistic regression on the codes, and that after fine-tuning."""
    X, y, X_val, y_val = (data[name] for name in ("X", "y", "X_val", "y_val"))
    try:
        layer = StackedAutoencoder(**stack, backend=backend, random_state=seed).fit(X)
        tuned = FineTunedClassifier(layer, **finetuning, backend=backend, random_state=seed)
        tuned.fit(X, y, X_val=X_val, y_val=y_val)
    except DivergenceError as error:
        return {"diverged": str(error)}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        accuracy = LogisticRegression().fit(layer.transform(X), y).score(layer.transform(X_val), y_val)
    return {"probe": 100 * (1 - accuracy), "finetuned": 100 * min(tuned.validation_errors_)}


def variants(budget: Budget) -> dict[str, dict[str, Any]]:
    """The arguments of :func:`rate_layer` for each row of the table."""
    layer = MSDA | {"hidden_units": [budget.units], "noise": NOISE}
    listed = {
        f"{name}, rate {rate}": budget.training.arguments(layer | reading | {"learning_rate": rate})
        for (name, reading), rate in product(READINGS.items(), RATES)
    }
    control = budget.training.arguments(layer)
    control["stack"]["epochs"] = 0
    return listed | {"No pre-training": control}


def _seconds(dataset: Dataset, budget: Budget) -> float:
    rows, inputs = dataset.train.X[: budget.rows].shape
    return 1.2 * budget.training.seconds([inputs, budget.units], rows)


def planned_seconds(dataset: Dataset, budget: Budget) -> float:
    return len(variants(budget)) * budget.seeds * _seconds(dataset, budget)


def over_seeds(
    runner: Runner,
    rate: Callable[..., dict[str, Any]],
    rows: Mapping[str, tuple[dict[str, Any], float]],
    dataset: Dataset,
    budget: Budget,
    seed: int,
) -> dict[str, list[Any]]:
    """For each row's arguments and planned seconds, the result of ``rate`` for each seed."""
    train, valid = dataset.train.take(slice(budget.rows)), dataset.valid
    data = runner.share(train._asdict() | {"X_val": valid.X, "y_val": valid.y})

    def seeds_of(row: str) -> list[Any]:
        (arguments, planned), seeds = rows[row], range(seed, seed + budget.seeds)
        return runner.run(Task(rate, data, arguments | {"seed": one}, planned) for one in seeds)

    return dict(zip(rows, runner.each(seeds_of, list(rows)), strict=True))


def run(runner: Runner, dataset: Dataset, budget: Budget, seed: int) -> dict[str, list[Any]]:
    """For each of the :func:`variants`, the result of :func:`rate_layer` for each seed."""
    rows = {row: (arguments, _seconds(dataset, budget)) for row, arguments in variants(budget).items()}
    return over_seeds(runner, rate_layer, rows, dataset, budget, seed)
