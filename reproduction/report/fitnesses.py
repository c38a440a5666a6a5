"""How well each fitness ranks random stacks by their error after fine-tuning."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from reproduction.report.cells import Cell
from reproduction.report.figures import panels, save
from reproduction.report.tables import Table, as_json, markdown_table

Stacks = Sequence[Mapping[str, Any]]
FITNESSES = {
    "labelled": "With labels",
    "first_round": "With labels, first round",
    "label_free": "Without labels",
    "paper": "The paper's",
}
RESAMPLES = 2000


def spearman(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The rank correlation along the last axis. It is 0 where either has no spread."""
    a, b = (rankdata(values, axis=-1) - (values.shape[-1] + 1) / 2 for values in (first, second))
    return (a * b).sum(axis=-1) / np.maximum(np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1)), 1e-12)


def _errors(stacks: Stacks) -> np.ndarray:
    return np.array([stack["errors"] for stack in stacks])


def ceiling(errors: np.ndarray) -> float:
    """About the correlation that a perfect fitness would have with the mean of the columns of ``errors``.

    It is the root of that mean's reliability, by Spearman and Brown's formula.
    """
    retest = max(0.0, float(np.mean([spearman(*pair) for pair in combinations(errors.T, 2)])))
    return float(np.sqrt(errors.shape[1] * retest / (1 + (errors.shape[1] - 1) * retest)))


def _cell(dataset: str, fitness: str, stacks: Stacks) -> Cell:
    scores, errors = np.array([stack[fitness] for stack in stacks]), _errors(stacks).mean(axis=1)
    drawn = np.random.default_rng(0).integers(len(stacks), size=(RESAMPLES, len(stacks)))
    low, high = np.percentile(spearman(scores[drawn], errors[drawn]), [2.5, 97.5]).tolist()
    track = "paper" if fitness == "paper" else "improved"
    return Cell(dataset, FITNESSES[fitness], track, float(spearman(scores, errors)), low, high)


def table(outcomes: Mapping[str, Stacks], budget: str, settings: Mapping[str, Any]) -> Table:
    cells = {
        name: [_cell(name, fitness, stacks) for fitness in FITNESSES] for name, stacks in outcomes.items()
    }
    ceilings = {name: ceiling(_errors(stacks)) for name, stacks in outcomes.items()}
    header = ["Data", *FITNESSES.values(), "Ceiling"]
    grid = [
        header,
        *([name, *(cell.text() for cell in cells[name]), f"{ceilings[name]:.2f}"] for name in cells),
    ]
    paragraphs = [
        f"# Rank correlation of each fitness with the fine-tuned validation error, {budget} budget",
        markdown_table(grid),
        f"Spearman's ρ over {settings['stacks']} random stacks of 1 to 3 layers, with a bootstrap 95% "
        f"interval. A stack's error is the mean of {settings['repeats']} fine-tunings of "
        f"{settings['epochs']} epochs, whose seeds differ from the fitness's. The ceiling estimates what a "
        "perfect fitness would reach, from how well those fine-tunings agree with each other.",
    ]
    sheet = [
        header,
        *([name, *(f"{c.value:.2f}" for c in cells[name]), f"{ceilings[name]:.2f}"] for name in cells),
    ]
    details = {"settings": settings, "ceilings": ceilings, "stacks": as_json(outcomes)}
    listed = [cell for row in cells.values() for cell in row]
    return Table(", ".join(outcomes), budget, sheet, paragraphs, listed, details)


def draw(outcomes: Mapping[str, Stacks], budget: str, path: Path) -> None:
    shown = [fitness for fitness in FITNESSES if fitness != "first_round"]
    figure, axes = panels(
        len(outcomes), len(shown), (3.6, 2.8), f"Each fitness of random stacks, {budget} budget"
    )
    for row, (name, stacks) in zip(axes, outcomes.items(), strict=True):
        for panel, fitness in zip(row, shown, strict=True):
            scores, errors = np.array([stack[fitness] for stack in stacks]), _errors(stacks).mean(axis=1)
            panel.plot(scores, errors, ".")
            panel.set(title=f"{name}: ρ = {spearman(scores, errors):.2f}", xlabel=FITNESSES[fitness])
        row[0].set_ylabel("fine-tuned error (%)")
    save(figure, path)
