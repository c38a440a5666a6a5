"""Why Algorithm 1 ends behind the expert: each move that its fitness rewards, alone, on validation rows."""

from dataclasses import replace

import numpy as np

from reproduction.datasets.splits import Data
from reproduction.experiments.mnist.ablation import BUDGETS, Budget, Ratings, Variant, error_cell
from reproduction.experiments.mnist.budgets import TITLES
from reproduction.experiments.mnist.registry import HUMAN
from reproduction.experiments.pso_msda import MSDA
from reproduction.experiments.training import finetuned
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.network import SATURATED
from reproduction.models.settings import Settings
from reproduction.report.tables import Stored, Table, markdown_table
from reproduction.search.space import Ranges

_MIDDLE, (_LEAST, _MOST) = 0.5, Ranges().noise
#: For each depth: the move, each layer's share of the budget's units, and its noise.
MOVES = {
    "1 layer": ("the least noise", (1,), (_LEAST,)),
    "2 layers": ("a narrow, noisy first", (0.2, 1), (_MOST, _MIDDLE)),
    "3 layers": ("a narrow, noisy second", (1, 0.2, 1), (_MIDDLE, _MOST, _MIDDLE)),
}


def variants(budget: Budget) -> list[Variant]:
    """For each depth: the expert's kind, the kind that the swarm searches, and that after the move."""
    rows = []
    for depth, (layers, (move, shares, noise)) in enumerate(MOVES.items(), 1):
        expert = replace(HUMAN, hidden_units=(budget.units,) * depth)
        swarm = replace(expert, cost=MSDA.cost, noise_model=MSDA.noise_model, noise=_MIDDLE)
        moved = replace(
            swarm, hidden_units=tuple(max(1, round(s * budget.units)) for s in shares), noise=noise
        )
        stacks = {
            "expert": ("the expert's kind", expert),
            "swarm": ("the swarm's kind", swarm),
            "move": (move, moved),
        }
        for name, (title, stack) in stacks.items():
            rows.append(Variant(f"{depth}/{name}", f"{layers}: {title}", budget.training.settings(stack)))
    return rows


def rate(data: Data, settings: Settings, seed: int, backend: str) -> dict[str, float]:
    """The paper's fitness and the saturation after pre-training, and the fine-tuned validation error."""
    stack = StackedAutoencoder.of(settings.stack, seed, backend).fit(data.X)
    return {
        "fitness": stack.objective(data.X)[-1],
        "saturated": stack.network_.saturation(data.X),
        "finetuned": 100 * min(finetuned(stack, data, settings, seed).validation_errors_),
    }


def table(ratings: Ratings, dataset: str, budget: str) -> Table:
    header = ["Stack", "The paper's fitness", "Saturated codes (%)", "Fine-tuned error (%)"]
    grid, shown, cells, means, sizes = [header], [header], [], {}, BUDGETS[budget]
    for row, runs in ratings.items():
        cells.append(cell := error_cell(ratings, row, "finetuned"))
        start = [cell.row, "n/a", "n/a"]
        if not cell.reason:
            rated = [run for run in runs if isinstance(run, dict)]
            mean = means[cell.row] = {
                name: np.mean([r[name] for r in rated]) for name in ("fitness", "saturated")
            }
            start[1:] = f"{mean['fitness']:.2f}", f"{mean['saturated']:.1f}"
        grid.append([*start, "diverged" if cell.reason else cell.figure()])
        shown.append([*start, cell.reason or cell.text()])
    paragraphs = [
        f"# The swarm's moves: validation error on {TITLES[dataset]}, {budget} budget",
        markdown_table(shown),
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
    return Table(dataset, budget, grid, paragraphs, cells, details, dataset != "mnist")


def summary(stored: Stored) -> str:
    """For the report: a row for each depth at which no stack diverged."""
    means = stored.detail("means", dict[str, dict[str, float]])
    grid = [["Depth", "Expert's kind", "Swarm's kind", "After its move", "The move", "Fitness before, after"]]
    for depth, (layers, (move, *_)) in enumerate(MOVES.items(), 1):
        ids = (f"{depth}/{name}/finetuned" for name in ("expert", "swarm", "move"))
        if len(cells := [stored.figures[one] for one in ids if one in stored.figures]) == 3:
            fitness = ", ".join(f"{means[cell.row]['fitness']:.2f}" for cell in cells[1:])
            grid.append([layers, *(cell.figure() for cell in cells), move, fitness])
    return (
        "An ablation with small stacks tells the kind of stack from the move by which the swarm lowers its "
        f"fitness. These are validation errors (%) on {TITLES[stored.dataset]}, at the {stored.budget} "
        f"budget.\n\n{markdown_table(grid)}"
    )
