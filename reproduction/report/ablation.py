"""The table of the readings of Eq. 14."""

from collections.abc import Mapping, Sequence
from typing import Any

from reproduction.report.cells import Cell, mean_percentage
from reproduction.report.mnist_models import TITLES
from reproduction.report.tables import Table, markdown_table

MEASURES = {"probe": "Linear probe", "finetuned": "Fine-tuned"}
Runs = Sequence[Mapping[str, Any]]


def error_cell(row: str, measure: str, runs: Runs) -> Cell:
    if diverged := sum("diverged" in run for run in runs):
        return Cell(
            row, MEASURES[measure], verdict="not run", reason=f"{diverged} of {len(runs)} seeds diverged"
        )
    errors = [float(run[measure]) for run in runs]
    return Cell(row, MEASURES[measure], "paper", *mean_percentage(errors), errors)


def table(outcomes: Mapping[str, Runs], dataset: str, budget: str, settings: Mapping[str, Any]) -> Table:
    cells = {row: [error_cell(row, measure, runs) for measure in MEASURES] for row, runs in outcomes.items()}
    header = ["Layer 1", *MEASURES.values()]
    shown = [[row, *(cell.reason or cell.text() for cell in cells[row])] for row in cells]
    grid = [
        [row, *("diverged" if c.value is None else f"{c.value:.2f}" for c in cells[row])] for row in cells
    ]
    paragraphs = [
        f"# The readings of Eq. 14: validation error (%) on {TITLES[dataset]}, {budget} budget",
        markdown_table([header, *shown]),
        f"One layer of {settings['units']} units with mask-out noise of {settings['noise']} trains for "
        f"{settings['training']['pretraining_epochs']} epochs on up to {settings['rows']:,} images, at the "
        "two rates of Table 3. The probe is a logistic regression on its codes. The figures are means of "
        f"{settings['seeds']} seeds, with Student's 95% intervals. The paper track uses Gauss-Newton.",
    ]
    listed = [cell for row in cells.values() for cell in row]
    return Table(dataset, budget, [header, *grid], paragraphs, listed, {"settings": settings})
