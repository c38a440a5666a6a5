"""Two ablations, with no test row: the readings of Eq. 14, and each move that the paper's fitness rewards."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from reproduction.datasets.splits import Data
from reproduction.errors import DivergenceError
from reproduction.experiments.mnist.budgets import TITLES
from reproduction.experiments.mnist.registry import HUMAN
from reproduction.experiments.pso_msda import MSDA
from reproduction.experiments.training import Training, finetuned
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.network import SATURATED
from reproduction.models.settings import Settings, Stack
from reproduction.report.cells import Cell
from reproduction.report.tables import Grid, Rows, Stored, Table, as_texts, cells_in, markdown_table
from reproduction.running.runner import Runner, Task
from reproduction.search.space import Ranges

#: The two learning rates of Table 3, and the mask-out probability.
RATES, NOISE = (0.01, 0.2), 0.5
READINGS = {
    "printed": ("Eq. 14 as printed", Stack(cost="sse", curvature="printed", noise=NOISE)),
    "gauss-newton": ("Gauss-Newton", Stack(cost="sse", noise=NOISE)),
    "linear": ("Linear decoder", Stack(cost="sse", decoder="linear", noise=NOISE)),
    "ce": ("Cross-entropy", Stack(cost="ce", noise=NOISE)),
}
MEASURES = {"probe": "Linear probe", "finetuned": "Fine-tuned"}
_MIDDLE, (_LEAST, _MOST) = 0.5, Ranges().noise
STEPS = ("expert", "swarm", "move")
#: For each depth: the move, each layer's share of the budget's units, and its noise.
MOVES = {
    "1 layer": ("the least noise", (1,), (_LEAST,)),
    "2 layers": ("a narrow, noisy first", (0.2, 1), (_MOST, _MIDDLE)),
    "3 layers": ("a narrow, noisy second", (1, 0.2, 1), (_MIDDLE, _MOST, _MIDDLE)),
}


@dataclass(frozen=True, kw_only=True)
class Budget:
    """Layers of ``units``, on the first ``rows``."""

    training: Training
    units: int
    rows: int
    seeds: int


def _epochs(*, pretraining: int, finetuning: int) -> Training:
    return Training(pretraining_epochs=pretraining, finetuning_epochs=finetuning)


BUDGETS = {
    "smoke": Budget(training=_epochs(pretraining=1, finetuning=1), units=16, rows=200, seeds=2),
    "quick": Budget(training=_epochs(pretraining=3, finetuning=10), units=300, rows=5000, seeds=3),
    "standard": Budget(training=_epochs(pretraining=8, finetuning=15), units=500, rows=10_000, seeds=3),
    "large": Budget(training=_epochs(pretraining=50, finetuning=50), units=1000, rows=50_000, seeds=10),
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


def rate(data: Data, settings: Settings, probed: bool, seed: int, backend: str) -> dict[str, float]:
    """A linear probe's validation error, or the paper's fitness and the saturation. Then it fine-tunes."""
    stack = StackedAutoencoder.of(settings.stack, seed, backend).fit(data.X)
    if probed:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            probe = LogisticRegression().fit(stack.transform(data.X), data.y)
        measures = {"probe": 100 * (1 - probe.score(stack.transform(data.X_val), data.y_val))}
    else:
        measures = {"fitness": stack.objective(data.X)[-1], "saturated": stack.network_.saturation(data.X)}
    return measures | {"finetuned": 100 * min(finetuned(stack, data, settings, seed).validation_errors_)}


@dataclass(frozen=True)
class Ablation:
    variants: Callable[[Budget], list[Variant]]
    table: Callable[[Ratings, str, str], Table]
    probed: bool

    def run(self, runner: Runner, data: Data, budget: Budget, seeds: Sequence[int]) -> Ratings:
        def tasks(row: Variant) -> list[Task[dict[str, float]]]:
            calls = (partial(rate, data, row.settings, self.probed, seed, runner.backend) for seed in seeds)
            return [Task(call, row.seconds(data, budget)) for call in calls]

        rows = self.variants(budget)
        return dict(zip(rows, runner.each(runner.attempt, map(tasks, rows)), strict=True))


def _error_cell(ratings: Ratings, row: Variant, measure: str) -> Cell:
    cell, runs = Cell(f"{row.id}/{measure}", row.title, MEASURES[measure]), ratings[row]
    errors = [run[measure] for run in runs if isinstance(run, dict)]
    if diverged := len(runs) - len(errors):
        return replace(cell, verdict="not run", reason=f"{diverged} of {len(runs)} seeds diverged")
    return cell.mean_of(errors)


def _grids(rows: Rows) -> tuple[Grid, str]:
    """The CSV and the Markdown. Only a cell that diverged has a reason."""
    sheet = as_texts(rows, lambda cell: "diverged" if cell.reason else cell.figure())
    return sheet, markdown_table(as_texts(rows, lambda cell: cell.reason or cell.text()))


def readings(budget: Budget) -> list[Variant]:
    def layer(stack: Stack, training: Training = budget.training) -> Settings:
        return training.settings(replace(stack, hidden_units=(budget.units,)))

    untrained = layer(Stack(noise=NOISE), replace(budget.training, pretraining_epochs=0))
    return [
        Variant(f"{name}/{rate}", f"{title}, rate {rate}", layer(replace(stack, learning_rate=rate)))
        for (name, (title, stack)), rate in product(READINGS.items(), RATES)
    ] + [Variant("untrained", "No pre-training", untrained)]


def readings_table(ratings: Ratings, dataset: str, budget: str) -> Table:
    rows: Rows = [["Layer 1", *MEASURES.values()]]
    rows += ([row.title, *(_error_cell(ratings, row, measure) for measure in MEASURES)] for row in ratings)
    grid, shown = _grids(rows)
    sizes = BUDGETS[budget]
    paragraphs = [
        f"# The readings of Eq. 14: validation error (%) on {TITLES[dataset]}, {budget} budget",
        shown,
        f"One layer of {sizes.units} units with mask-out noise of {NOISE} trains for "
        f"{sizes.training.pretraining_epochs} epochs on up to {sizes.rows:,} images, at the "
        "two rates of Table 3. The probe is a logistic regression on its codes. The figures are means of "
        f"{sizes.seeds} seeds, with Student's 95% intervals. The paper track uses Gauss-Newton.",
    ]
    details = {"settings": vars(sizes) | {"noise": NOISE}}
    return Table(dataset, budget, grid, paragraphs, cells_in(rows), details, dataset != "mnist")


def moves(budget: Budget) -> list[Variant]:
    """For each depth: the expert's kind, the kind that the swarm searches, and that after the move."""
    rows = []
    for depth, (layers, (move, shares, noise)) in enumerate(MOVES.items(), 1):
        expert = replace(HUMAN, hidden_units=(budget.units,) * depth)
        swarm = replace(expert, cost=MSDA.cost, noise_model=MSDA.noise_model, noise=_MIDDLE)
        widths = tuple(max(1, round(share * budget.units)) for share in shares)
        stacks = expert, swarm, replace(swarm, hidden_units=widths, noise=noise)
        titles = "the expert's kind", "the swarm's kind", move
        for name, title, stack in zip(STEPS, titles, stacks, strict=True):
            rows.append(Variant(f"{depth}/{name}", f"{layers}: {title}", budget.training.settings(stack)))
    return rows


def moves_table(ratings: Ratings, dataset: str, budget: str) -> Table:
    rows: Rows = [["Stack", "The paper's fitness", "Saturated codes (%)", "Fine-tuned error (%)"]]
    means = {}
    for row, runs in ratings.items():
        texts, rated = ["n/a", "n/a"], [run for run in runs if isinstance(run, dict)]
        if len(rated) == len(runs):
            mean = {name: np.mean([run[name] for run in rated]) for name in ("fitness", "saturated")}
            means[row.title], texts = mean, [f"{mean['fitness']:.2f}", f"{mean['saturated']:.1f}"]
        rows.append([row.title, *texts, _error_cell(ratings, row, "finetuned")])
    grid, shown = _grids(rows)
    sizes = BUDGETS[budget]
    paragraphs = [
        f"# The swarm's moves: validation error on {TITLES[dataset]}, {budget} budget",
        shown,
        "The expert's kind has Gaussian noise and cross-entropy. The swarm's has mask-out noise and the "
        "paper's costs. Both have the expert's noise level and rate. The third row of each depth differs "
        "from the second by a move that the paper's fitness rewards: noise at an end of its range, and a "
        "layer a fifth as wide.",
        "The swarm seeks the lowest fitness, which compares only stacks of one kind. Saturated codes are "
        f"within {SATURATED} of 0 or 1, in the layer that has the most.",
        f"Layers of {sizes.units} units train for {sizes.training.pretraining_epochs} epochs on up to "
        f"{sizes.rows:,} images. The figures are means of {sizes.seeds} seeds, with Student's 95% intervals.",
    ]
    details = {"settings": vars(sizes) | {"saturated": SATURATED}, "means": means}
    return Table(dataset, budget, grid, paragraphs, cells_in(rows), details, dataset != "mnist")


def summary(stored: Stored) -> str:
    """For the report: a row for each depth at which no stack diverged."""
    means = stored.detail("means", dict[str, dict[str, float]])
    grid = [["Depth", "Expert's kind", "Swarm's kind", "After its move", "The move", "Fitness before, after"]]
    for depth, (layers, (move, *_)) in enumerate(MOVES.items(), 1):
        ids = (f"{depth}/{name}/finetuned" for name in STEPS)
        if len(cells := [stored.figures[one] for one in ids if one in stored.figures]) == 3:
            fitness = ", ".join(f"{means[cell.row]['fitness']:.2f}" for cell in cells[1:])
            grid.append([layers, *(cell.figure() for cell in cells), move, fitness])
    return (
        "An ablation with small stacks bears on the reading `equations` alone. "
        "The expert's kind of stack has Gaussian noise and cross-entropy, and the swarm's has "
        "mask-out noise and the squared loss. A move is a change of settings that lowers the swarm's "
        f"fitness. These are validation errors (%) on {TITLES[stored.dataset]}, at the {stored.budget} "
        f"budget.\n\n{markdown_table(grid)}"
    )


ABLATIONS = {
    "ablation": Ablation(readings, readings_table, probed=True),
    "swarm_ablation": Ablation(moves, moves_table, probed=False),
}
