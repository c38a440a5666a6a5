"""Four searches at equal training cost: where each ends, and how soon it gets there."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reproduction.experiments.searches.methods import METHODS
from reproduction.experiments.searches.protocol import BUDGETS, Run
from reproduction.report.cells import Cell
from reproduction.report.figures import panels, save
from reproduction.report.significance import holm, paired_test
from reproduction.report.tables import Table, markdown_table

Runs = Sequence[Run]
Outcomes = Mapping[str, Mapping[str, Runs]]
MEASURES = {"fitness": "Fitness", "error": "Validation error (%)", "test": "Test error (%)"}


def mean_curve(runs: Runs, measure: str, costs: np.ndarray) -> np.ndarray:
    """The mean over seeds of the pick's ``measure`` at each cost. It is NaN until all of them have a pick."""
    steps = (
        np.r_[np.nan, getattr(run, measure)][np.searchsorted(run.spent, costs, side="right")] for run in runs
    )
    return np.mean(list(steps), axis=0)


def cost_to_match(runs: Runs, rival: Runs, measure: str) -> float | None:
    """The cost from which the mean curve stays at or below the rival's end, as a share of the rival's."""
    goal, costs = (
        np.mean([getattr(run, measure)[-1] for run in rival]),
        np.sort(np.hstack([r.spent for r in runs])),
    )
    behind = ~(mean_curve(runs, measure, costs) <= goal + 1e-9)
    if behind[-1]:
        return None
    first = np.flatnonzero(behind)[-1] + 1 if behind.any() else 0
    return float(costs[first] / np.mean([run.spent[-1] for run in rival]))


def _finals(runs: Runs, measure: str, labels: np.ndarray) -> list[float]:
    if measure == "test":
        return [100 * float(np.mean(run.predictions != labels)) for run in runs]
    return [float(getattr(run, measure)[-1]) for run in runs]


def _cells(
    name: str, methods: Mapping[str, Runs], measure: str, labels: np.ndarray
) -> list[tuple[Cell, str]]:
    """Each method's cell, with a mark where it can be told from the swarm's."""
    finals = {method: _finals(methods[method], measure, labels) for method in METHODS}
    tests = holm([paired_test(finals[method], finals["swarm"]) for method in list(METHODS)[1:]])
    marks = ["" if not test.significant else " worse" if test.difference > 0 else " better" for test in tests]
    cells = (
        Cell(
            f"{name}/{method}/{measure}", f"{name}/{METHODS[method].title}", MEASURES[measure], "improved"
        ).mean_of(runs)
        for method, runs in finals.items()
    )
    return list(zip(cells, ["", *marks], strict=True))


def table(
    outcomes: Outcomes, labels: Mapping[str, np.ndarray], budget: str, rows: Mapping[str, int]
) -> Table:
    """The only use of the test ``labels``."""
    sizes = BUDGETS[budget]
    header = ["Data", "Search", "Candidates", *MEASURES.values()]
    grid, sheet, cells = [header], [header], []
    for name, methods in outcomes.items():
        columns = [_cells(name, methods, measure, labels[name]) for measure in MEASURES]
        for method, row in zip(METHODS, zip(*columns, strict=True), strict=True):
            start = [
                name,
                METHODS[method].title,
                f"{np.mean([len(run.spent) for run in methods[method]]):.0f}",
            ]
            grid.append([*start, *(cell.text() + mark for cell, mark in row)])
            sheet.append([*start, *(cell.figure() for cell, _ in row)])
            cells += [cell for cell, _ in row]
    shares = {
        name: {
            f"{METHODS[method].title}, {word}": cost_to_match(methods[method], methods["random"], measure)
            for method in ("swarm", "tpe")
            for measure, word in (("fitness", "fitness"), ("error", "validation error"))
        }
        for name, methods in outcomes.items()
    }
    pace = [
        [name, *("never" if s is None else f"{s:.2f}" for s in row.values())] for name, row in shares.items()
    ]
    paragraphs = [
        f"# Four searches at equal training cost, {budget} budget",
        markdown_table(grid),
        f"Means of {sizes.seeds} seeds with Student's 95% intervals; lower is better. Each search gets "
        f"{sizes.seconds:g} estimated seconds. The fitness and the validation error are those of its "
        "pick in its own probe, so choosing flatters them. For the test error, the pick is trained "
        f"again with a new seed and fine-tuned for {sizes.epochs} epochs. The marks worse and better "
        "are against the improved swarm, in t-tests paired by seed, with Holm's correction for three rivals. "
        "A cell with neither cannot be told from it.",
        "## The share of random search's cost needed to reach its final result",
        markdown_table([["Data", *next(iter(shares.values()))], *pace]),
        "It is the cost from which the mean curve stays at or below the last point of random search's.",
    ]
    searches = {
        name: {method: [replace(run, predictions=None) for run in runs] for method, runs in methods.items()}
        for name, methods in outcomes.items()
    }
    details = {"settings": vars(sizes) | {"rows": rows}, "share_of_random_cost": shares, "searches": searches}
    return Table(", ".join(outcomes), budget, sheet, paragraphs, cells, details, list(outcomes) == ["digits"])


def draw(outcomes: Outcomes, budget: str, path: Path) -> None:
    seconds = BUDGETS[budget].seconds
    figure, axes = panels(2, len(outcomes), (4, 3), f"The pick so far, as a mean over seeds, {budget} budget")
    costs = np.linspace(0, seconds, 400)
    for column, (name, methods) in zip(axes.T, outcomes.items(), strict=True):
        for panel, measure in zip(column, ("error", "fitness"), strict=True):
            for method, entry in METHODS.items():
                panel.step(
                    costs, mean_curve(methods[method], measure, costs), where="post", label=entry.title
                )
            panel.axvline(seconds / 3, color="0.7", linestyle=":", label="a third of the cost")
            panel.set(ylabel=MEASURES[measure])
        column[0].set_title(name)
        column[1].set_xlabel("training cost (estimated seconds)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    save(figure, path)
