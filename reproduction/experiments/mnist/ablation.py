"""Eq. 14 of Sui et al. as printed, against its other readings. No test row is used."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reproduction.datasets.splits import Data
from reproduction.errors import DivergenceError
from reproduction.experiments.mnist.budgets import TITLES
from reproduction.experiments.training import Training, finetuned
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.settings import Settings, Stack
from reproduction.report.cells import Cell
from reproduction.report.tables import Table, markdown_table
from reproduction.running.runner import Runner, Task

#: The two learning rates of Table 3, and the mask-out probability.
RATES, NOISE = (0.01, 0.2), 0.5
READINGS = {
    "printed": ("Eq. 14 as printed", Stack(cost="sse", curvature="printed", noise=NOISE)),
    "gauss-newton": ("Gauss-Newton", Stack(cost="sse", noise=NOISE)),
    "linear": ("Linear decoder", Stack(cost="sse", decoder="linear", noise=NOISE)),
    "ce": ("Cross-entropy", Stack(cost="ce", noise=NOISE)),
}
MEASURES = {"probe": "Linear probe", "finetuned": "Fine-tuned"}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Layers of ``units``, on the first ``rows``."""

    training: Training
    units: int
    rows: int
    seeds: int


BUDGETS = {
    "smoke": Budget(
        training=Training(pretraining_epochs=1, finetuning_epochs=1), units=16, rows=200, seeds=2
    ),
    "quick": Budget(
        training=Training(pretraining_epochs=3, finetuning_epochs=10), units=300, rows=5000, seeds=3
    ),
    "standard": Budget(
        training=Training(pretraining_epochs=8, finetuning_epochs=15), units=500, rows=10_000, seeds=3
    ),
    "large": Budget(
        training=Training(pretraining_epochs=50, finetuning_epochs=50), units=1000, rows=50_000, seeds=10
    ),
}


@dataclass(frozen=True)
class Variant:
    """A row of an ablation."""

    id: str
    title: str
    settings: Settings

    def seconds(self, data: Data, budget: Budget) -> float:
        return budget.training.seconds([data.X.shape[1], *self.settings.stack.hidden_units], len(data.X))


#: For each variant and seed, the measures by name.
Ratings = Mapping[Variant, Sequence[dict[str, float] | DivergenceError]]


def over_seeds(
    runner: Runner,
    rate: Callable[..., dict[str, float]],
    rows: Sequence[Variant],
    data: Data,
    budget: Budget,
    seed: int,
) -> Ratings:
    def seeds_of(row: Variant) -> list[dict[str, float] | DivergenceError]:
        calls = (
            partial(rate, data, row.settings, seed + more, runner.backend) for more in range(budget.seeds)
        )
        return runner.attempt(Task(call, row.seconds(data, budget)) for call in calls)

    return dict(zip(rows, runner.each(seeds_of, rows), strict=True))


def error_cell(ratings: Ratings, row: Variant, measure: str) -> Cell:
    cell, runs = Cell(f"{row.id}/{measure}", row.title, MEASURES[measure]), ratings[row]
    errors = [run[measure] for run in runs if isinstance(run, dict)]
    if len(errors) < len(runs):
        return replace(
            cell, verdict="not run", reason=f"{len(runs) - len(errors)} of {len(runs)} seeds diverged"
        )
    return cell.mean_of(errors)


def variants(budget: Budget) -> list[Variant]:
    def layer(stack: Stack, training: Training = budget.training) -> Settings:
        return training.settings(replace(stack, hidden_units=(budget.units,)))

    untrained = layer(Stack(noise=NOISE), replace(budget.training, pretraining_epochs=0))
    return [
        Variant(f"{name}/{rate}", f"{title}, rate {rate}", layer(replace(stack, learning_rate=rate)))
        for (name, (title, stack)), rate in product(READINGS.items(), RATES)
    ] + [Variant("untrained", "No pre-training", untrained)]


def rate(data: Data, settings: Settings, seed: int, backend: str) -> dict[str, float]:
    """The validation error of a logistic regression on the codes, and that after fine-tuning."""
    layer = StackedAutoencoder.of(settings.stack, seed, backend).fit(data.X)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        probe = LogisticRegression().fit(layer.transform(data.X), data.y)
    return {
        "probe": 100 * (1 - probe.score(layer.transform(data.X_val), data.y_val)),
        "finetuned": 100 * min(finetuned(layer, data, settings, seed).validation_errors_),
    }


def table(ratings: Ratings, dataset: str, budget: str) -> Table:
    cells = {row.title: [error_cell(ratings, row, measure) for measure in MEASURES] for row in ratings}
    header, sizes = ["Layer 1", *MEASURES.values()], BUDGETS[budget]
    shown = [[row, *(cell.reason or cell.text() for cell in cells[row])] for row in cells]
    grid = [[row, *("diverged" if cell.reason else cell.figure() for cell in cells[row])] for row in cells]
    paragraphs = [
        f"# The readings of Eq. 14: validation error (%) on {TITLES[dataset]}, {budget} budget",
        markdown_table([header, *shown]),
        f"One layer of {sizes.units} units with mask-out noise of {NOISE} trains for "
        f"{sizes.training.pretraining_epochs} epochs on up to {sizes.rows:,} images, at the "
        "two rates of Table 3. The probe is a logistic regression on its codes. The figures are means of "
        f"{sizes.seeds} seeds, with Student's 95% intervals. The paper track uses Gauss-Newton.",
    ]
    listed, details = (
        [cell for row in cells.values() for cell in row],
        {"settings": vars(sizes) | {"noise": NOISE}},
    )
    return Table(dataset, budget, [header, *grid], paragraphs, listed, details, dataset != "mnist")
