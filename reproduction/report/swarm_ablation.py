"""The table of the swarm's moves, each made alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from reproduction.report.ablation import Runs, error_cell
from reproduction.report.mnist_models import TITLES
from reproduction.report.stored import Stored
from reproduction.report.tables import Table, markdown_table


def table(outcomes: Mapping[str, Runs], dataset: str, budget: str, settings: Mapping[str, Any]) -> Table:
    cells = [error_cell(row, "finetuned", runs) for row, runs in outcomes.items()]
    means = {
        cell.row: {
            name: float(np.mean([run[name] for run in outcomes[cell.row]]))
            for name in ("fitness", "saturated")
        }
        for cell in cells
        if cell.value is not None
    }
    header = ["Stack", "The paper's fitness", "Saturated codes (%)", "Fine-tuned error (%)"]
    grid, shown = [header], [header]
    for cell in cells:
        mean = means.get(cell.row)
        start = [cell.row, *([f"{mean['fitness']:.2f}", f"{mean['saturated']:.1f}"] if mean else ["n/a"] * 2)]
        grid.append([*start, f"{cell.value:.2f}" if mean else "diverged"])
        shown.append([*start, cell.reason or cell.text()])
    paragraphs = [
        f"# The swarm's moves: validation error on {TITLES[dataset]}, {budget} budget",
        markdown_table(shown),
        "The expert's kind has Gaussian noise and cross-entropy. The swarm's has mask-out noise and the "
        "paper's costs. Both have the expert's noise level and rate. The third row of each depth differs "
        "from the second by the move that Algorithm 1 made in Table 2: noise at an end of its range, and a "
        "layer a fifth as wide.",
        "The swarm seeks the lowest fitness, which compares only stacks of one kind. Saturated codes are "
        f"within {settings['saturated']} of 0 or 1, in the layer that has the most.",
        f"Layers of {settings['units']} units train for {settings['training']['pretraining_epochs']} epochs "
        f"on up to {settings['rows']:,} images. The figures are means of {settings['seeds']} seeds, with "
        "Student's 95% intervals.",
    ]
    return Table(dataset, budget, grid, paragraphs, cells, {"settings": settings, "means": means})


def summary(stored: Stored) -> str:
    """For the report: a row for each depth at which no stack diverged."""
    means = stored.details["means"]
    grid = [["Depth", "Expert's kind", "Swarm's kind", "After its move", "The move", "Fitness before, after"]]
    for cells in zip(*(stored.cells[start::3] for start in range(3)), strict=True):
        if all(cell.row in means for cell in cells):
            depth, _, move = cells[-1].row.partition(": ")
            fitness = ", ".join(f"{means[cell.row]['fitness']:.2f}" for cell in cells[1:])
            grid.append([depth, *(f"{cell.value:.2f}" for cell in cells), move, fitness])
    return (
        "An ablation with small stacks tells the kind of stack from the move by which the swarm lowers its "
        f"fitness. These are validation errors (%) on {TITLES[stored.dataset]}, at the {stored.budget} "
        f"budget.\n\n{markdown_table(grid)}"
    )
