"""The study's two tables: how well each fitness ranks random stacks, and four searches at equal cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap, rankdata

from reproduction.experiments.searches.methods import METHODS
from reproduction.experiments.searches.protocol import BUDGETS, Rated, Run
from reproduction.report.cells import Cell, holm, paired_test
from reproduction.report.figures import panels, save
from reproduction.report.tables import Rows, Table, Tables, as_texts, cells_in, markdown_table
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

Stacks = Sequence[Rated]
LABELLED = {"labelled": "With labels", "first_round": "With labels, first round"}
FITNESSES = LABELLED | {"label_free": "Without labels", "paper": "The paper's"}
RESAMPLES = 2000
Runs = Sequence[Run]
Labels = Mapping[str, np.ndarray]
Searches = Mapping[str, Runs]
Outcomes = Mapping[str, Searches]
MEASURES = {"fitness": "Fitness", "error": "Validation error (%)", "test": "Test error (%)"}


def spearman(first: np.ndarray, second: np.ndarray, axis: int = -1) -> np.ndarray:
    """The rank correlation along the last axis. Unlike SciPy's, it is 0 where either has no spread."""
    a, b = (rankdata(values, axis=axis) - (values.shape[-1] + 1) / 2 for values in (first, second))
    return (a * b).sum(axis=-1) / np.maximum(np.sqrt((a * a).sum(axis=-1) * (b * b).sum(axis=-1)), 1e-12)


def _columns(stacks: Stacks, fitness: str) -> tuple[np.ndarray, np.ndarray]:
    """Each stack's fitness, and its mean error."""
    return np.array([getattr(s, fitness) for s in stacks]), np.mean([s.errors for s in stacks], axis=1)


def ceiling(errors: np.ndarray) -> float:
    """About the correlation that a perfect fitness would have with the mean of the columns of ``errors``.

    It is the root of that mean's reliability, by Spearman and Brown's formula.
    """
    retest = max(0.0, float(np.mean([spearman(*pair) for pair in combinations(errors.T, 2)])))
    return float(np.sqrt(errors.shape[1] * retest / (1 + (errors.shape[1] - 1) * retest)))


def _correlation(dataset: str, fitness: str, stacks: Stacks) -> Cell:
    pairs, rng = _columns(stacks, fitness), np.random.default_rng(0)
    drawn = bootstrap(pairs, spearman, n_resamples=RESAMPLES, paired=True, method="percentile", rng=rng)
    value, low, high = map(float, (spearman(*pairs), *drawn.confidence_interval))
    track = "paper" if fitness == "paper" else "improved"
    return Cell(f"{dataset}/{fitness}", dataset, FITNESSES[fitness], track, value, low, high)


def fitness_table(outcomes: Mapping[str, Stacks], budget: str, rows: Mapping[str, int]) -> Table:
    sizes = BUDGETS[budget]
    ceilings = {name: ceiling(np.array([one.errors for one in stacks])) for name, stacks in outcomes.items()}
    grid: Rows = [["Data", *FITNESSES.values(), "Ceiling"]]
    for name, stacks in outcomes.items():
        grid.append([name, *(_correlation(name, one, stacks) for one in FITNESSES), f"{ceilings[name]:.2f}"])
    paragraphs = [
        f"# Rank correlation of each fitness with the fine-tuned validation error, {budget} budget",
        markdown_table(as_texts(grid, Cell.text)),
        f"Spearman's ρ over {sizes.stacks} random stacks of 1 to 3 layers, with a bootstrap 95% "
        f"interval. A stack's error is the mean of {sizes.repeats} fine-tunings of "
        f"{sizes.epochs} epochs, whose seeds differ from the fitness's. The ceiling estimates what a "
        "perfect fitness would reach, from how well those fine-tunings agree with each other.",
    ]
    details = {"settings": vars(sizes) | {"rows": rows}, "ceilings": ceilings, "stacks": outcomes}
    sheet = as_texts(grid, Cell.figure)
    substitute = list(outcomes) == ["digits"]
    return Table(", ".join(outcomes), budget, sheet, paragraphs, cells_in(grid), details, substitute)


def fitness(tables: Tables) -> Verdict:
    """Confirmed if its rank correlation with the fine-tuned error is shown to be above 0.3 on every data
    set. Refuted if it is shown to be below that on some."""
    if not (table := evidence(tables, "search/fitness")):
        return NOT_RUN
    cells = [cell for cell in table.cells if cell.id.endswith("/paper")]
    listed = ", ".join(f"{cell.text()} on {cell.row}" for cell in cells)
    text = f"Over random stacks, its rank correlation with the fine-tuned error is {listed}."
    useful, useless = (
        all((cell.low or 0) > 0.3 for cell in cells),
        any((cell.high or 0) < 0.3 for cell in cells),
    )
    return Verdict(word_for(useful, useless, table), text, [table.path])


def _against_random(tables: Tables, method: str) -> Verdict:
    if not (table := evidence(tables, "search/methods")):
        return NOT_RUN
    cells, names = table.figures, table.dataset.split(", ")
    pairs = [[cells[f"{name}/{one}/test"] for one in (method, "random")] for name in names]
    gaps = holm([paired_test(ours.runs, rival.runs) for ours, rival in pairs])
    listed = ", ".join(f"{gap.text()} on {name}" for name, gap in zip(names, gaps, strict=True))
    text = f"At equal training cost, its test error less that of random search is, in points, {listed}."
    ahead, behind = ([gap.significant and sign * gap.difference > 0 for gap in gaps] for sign in (-1, 1))
    more = f"its mean error is higher on {sum(gap.difference > 0 for gap in gaps)} of {len(gaps)} data sets"
    points = {cell.row: cell for pair in pairs for cell in pair}
    return Verdict(word_for(all(ahead), any(behind), table), text, [table.path], points, caveat=more)


def algorithm1_against_random(tables: Tables) -> Verdict:
    """Confirmed if t-tests paired by seed, with Holm's correction, put it ahead on every data set. Refuted if
    they put it behind on some. The two differ in fitness too: the paper's, and ours on validation labels."""
    return _against_random(tables, "algorithm1")


def swarm_against_random(tables: Tables) -> Verdict:
    """Confirmed if t-tests paired by seed, with Holm's correction, put it ahead on every data set. Refuted if
    they put it behind on some."""
    return _against_random(tables, "swarm")


def draw_fitnesses(outcomes: Mapping[str, Stacks], budget: str, path: Path) -> None:
    shown = [fitness for fitness in FITNESSES if fitness != "first_round"]
    title = f"Each fitness of random stacks, {budget} budget"
    figure, axes = panels(len(outcomes), len(shown), (3.6, 2.8), title)
    for row, (name, stacks) in zip(axes, outcomes.items(), strict=True):
        for panel, fitness in zip(row, shown, strict=True):
            scores, errors = _columns(stacks, fitness)
            panel.plot(scores, errors, ".")
            panel.set(title=f"{name}: ρ = {spearman(scores, errors):.2f}", xlabel=FITNESSES[fitness])
        row[0].set_ylabel("fine-tuned error (%)")
    save(figure, path)


def mean_curve(runs: Runs, measure: str, costs: np.ndarray) -> np.ndarray:
    """The mean over seeds of the pick's ``measure`` at each cost. It is NaN until all of them have a pick."""
    steps = [np.r_[np.nan, getattr(r, measure)][np.searchsorted(r.spent, costs, side="right")] for r in runs]
    return np.mean(steps, axis=0)


def cost_to_match(runs: Runs, rival: Runs, measure: str) -> float | None:
    """The cost from which the mean curve stays at or below the rival's end, as a share of the rival's."""
    goal = np.mean([getattr(run, measure)[-1] for run in rival])
    costs = np.sort(np.hstack([run.spent for run in runs]))
    behind = ~(mean_curve(runs, measure, costs) <= goal + 1e-9)
    if behind[-1]:
        return None
    first = np.flatnonzero(behind)[-1] + 1 if behind.any() else 0
    return float(costs[first] / np.mean([run.spent[-1] for run in rival]))


def _finals(runs: Runs, measure: str, labels: np.ndarray) -> list[float]:
    if measure == "test":
        return [100 * float(np.mean(run.predictions != labels)) for run in runs]
    return [float(getattr(run, measure)[-1]) for run in runs]


def _cells(name: str, methods: Searches, measure: str, labels: np.ndarray) -> Iterator[tuple[Cell, str]]:
    """Each method's cell, with a mark where it can be told from the swarm's."""
    finals = {method: _finals(methods[method], measure, labels) for method in METHODS}
    tests = holm([paired_test(finals[method], finals["swarm"]) for method in list(METHODS)[1:]])
    marks = ["" if not test.significant else " worse" if test.difference > 0 else " better" for test in tests]
    for (method, entry), mark in zip(METHODS.items(), ["", *marks], strict=True):
        cell = Cell(f"{name}/{method}/{measure}", f"{name}/{entry.title}", MEASURES[measure], "improved")
        yield cell.mean_of(finals[method]), mark


def methods_table(outcomes: Outcomes, labels: Labels, budget: str, rows: Mapping[str, int]) -> Table:
    """The only use of the test ``labels``."""
    sizes = BUDGETS[budget]
    header = ["Data", "Search", "Candidates", *MEASURES.values()]
    grid, sheet, cells = [header], [header], []
    for name, methods in outcomes.items():
        columns = [_cells(name, methods, measure, labels[name]) for measure in MEASURES]
        for method, row in zip(METHODS, zip(*columns, strict=True), strict=True):
            start = [name, METHODS[method].title, f"{np.mean([len(r.spent) for r in methods[method]]):.0f}"]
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
    pace = [[name, *("never" if s is None else f"{s:.2f}" for s in shares[name].values())] for name in shares]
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
    bare = partial(replace, predictions=None)
    searches = {name: {m: list(map(bare, runs)) for m, runs in outcomes[name].items()} for name in outcomes}
    details = {"settings": vars(sizes) | {"rows": rows}, "share_of_random_cost": shares, "searches": searches}
    return Table(", ".join(outcomes), budget, sheet, paragraphs, cells, details, list(outcomes) == ["digits"])


def draw_methods(outcomes: Outcomes, budget: str, path: Path) -> None:
    seconds = BUDGETS[budget].seconds
    figure, axes = panels(2, len(outcomes), (4, 3), f"The pick so far, as a mean over seeds, {budget} budget")
    costs = np.linspace(0, seconds, 400)
    for column, (name, methods) in zip(axes.T, outcomes.items(), strict=True):
        for panel, measure in zip(column, ("error", "fitness"), strict=True):
            for method, entry in METHODS.items():
                curve = mean_curve(methods[method], measure, costs)
                panel.step(costs, curve, where="post", label=entry.title)
            panel.axvline(seconds / 3, color="0.7", linestyle=":", label="a third of the cost")
            panel.set(ylabel=MEASURES[measure])
        column[0].set_title(name)
        column[1].set_xlabel("training cost (estimated seconds)")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    save(figure, path)
