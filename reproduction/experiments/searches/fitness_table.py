"""How well each fitness ranks random stacks by their error after fine-tuning."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap, rankdata

from reproduction.experiments.searches.protocol import BUDGETS, Rated
from reproduction.report.cells import Cell
from reproduction.report.figures import panels, save
from reproduction.report.tables import Table, Tables, markdown_table
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

Stacks = Sequence[Rated]
FITNESSES = {
    "labelled": "With labels",
    "first_round": "With labels, first round",
    "label_free": "Without labels",
    "paper": "The paper's",
}
RESAMPLES = 2000


def spearman(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    """The rank correlation along the last axis. Unlike SciPy's, it is 0 where either has no spread."""
    a, b = (rankdata(values, axis=axis) - (values.shape[-1] + 1) / 2 for values in (first, second))
    return (a * b).sum(axis=-1) / np.maximum(np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1)), 1e-12)


def _errors(stacks: Stacks) -> np.ndarray:
    return np.array([stack.errors for stack in stacks])


def ceiling(errors: np.ndarray) -> float:
    """About the correlation that a perfect fitness would have with the mean of the columns of ``errors``.

    It is the root of that mean's reliability, by Spearman and Brown's formula.
    """
    retest = max(0.0, float(np.mean([spearman(*pair) for pair in combinations(errors.T, 2)])))
    return float(np.sqrt(errors.shape[1] * retest / (1 + (errors.shape[1] - 1) * retest)))


def _cell(dataset: str, fitness: str, stacks: Stacks) -> Cell:
    scores, errors = np.array([getattr(stack, fitness) for stack in stacks]), _errors(stacks).mean(axis=1)
    rng, pairs = np.random.default_rng(0), (scores, errors)
    drawn = bootstrap(pairs, spearman, n_resamples=RESAMPLES, paired=True, method="percentile", rng=rng)
    low, high = map(float, drawn.confidence_interval)
    track = "paper" if fitness == "paper" else "improved"
    return Cell(
        f"{dataset}/{fitness}", dataset, FITNESSES[fitness], track, float(spearman(scores, errors)), low, high
    )


def table(outcomes: Mapping[str, Stacks], budget: str, rows: Mapping[str, int]) -> Table:
    sizes = BUDGETS[budget]
    cells = {
        name: [_cell(name, fitness, stacks) for fitness in FITNESSES] for name, stacks in outcomes.items()
    }
    ceilings = {name: ceiling(_errors(stacks)) for name, stacks in outcomes.items()}
    header = ["Data", *FITNESSES.values(), "Ceiling"]
    grid, sheet = (
        [header, *([name, *map(form, cells[name]), f"{ceilings[name]:.2f}"] for name in cells)]
        for form in (Cell.text, Cell.figure)
    )
    paragraphs = [
        f"# Rank correlation of each fitness with the fine-tuned validation error, {budget} budget",
        markdown_table(grid),
        f"Spearman's ρ over {sizes.stacks} random stacks of 1 to 3 layers, with a bootstrap 95% "
        f"interval. A stack's error is the mean of {sizes.repeats} fine-tunings of "
        f"{sizes.epochs} epochs, whose seeds differ from the fitness's. The ceiling estimates what a "
        "perfect fitness would reach, from how well those fine-tunings agree with each other.",
    ]
    details = {"settings": vars(sizes) | {"rows": rows}, "ceilings": ceilings, "stacks": outcomes}
    listed = [cell for row in cells.values() for cell in row]
    return Table(
        ", ".join(outcomes), budget, sheet, paragraphs, listed, details, list(outcomes) == ["digits"]
    )


def fitness(tables: Tables) -> Verdict:
    """Confirmed if its rank correlation with the fine-tuned error is clearly above 0 on every data set."""
    if not (table := evidence(tables, "search/fitness")):
        return NOT_RUN
    cells = [cell for cell in table.cells if cell.id.endswith("/paper")]
    listed = ", ".join(f"{cell.value:.2f} on {cell.row}" for cell in cells)
    text = f"Over random stacks, its rank correlation with the fine-tuned error is {listed}."
    return Verdict(word_for(all((cell.low or 0) > 0 for cell in cells), table), text, [table.path])


def draw(outcomes: Mapping[str, Stacks], budget: str, path: Path) -> None:
    shown = [fitness for fitness in FITNESSES if fitness != "first_round"]
    figure, axes = panels(
        len(outcomes), len(shown), (3.6, 2.8), f"Each fitness of random stacks, {budget} budget"
    )
    for row, (name, stacks) in zip(axes, outcomes.items(), strict=True):
        for panel, fitness in zip(row, shown, strict=True):
            scores, errors = (
                np.array([getattr(stack, fitness) for stack in stacks]),
                _errors(stacks).mean(axis=1),
            )
            panel.plot(scores, errors, ".")
            panel.set(title=f"{name}: ρ = {spearman(scores, errors):.2f}", xlabel=FITNESSES[fitness])
        row[0].set_ylabel("fine-tuned error (%)")
    save(figure, path)
