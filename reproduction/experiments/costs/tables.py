"""The three tables of Amaral et al."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from reproduction.datasets.splits import Dataset
from reproduction.experiments.costs.comparisons import Errors, answers, comparisons
from reproduction.experiments.costs.protocol import BUDGETS, Outcome
from reproduction.report.cells import Cell
from reproduction.report.tables import Grid, Table, markdown_table, printed

#: Table 2's columns, and the hyper-parameters that they show.
SYMBOLS = {
    "l": "layers",
    "n_h": "units",
    "tau": "tau",
    "eta_PT": "pretraining_rate",
    "eta_FT": "finetuning_rate",
}


def _cell(row: str, column: str) -> Cell:
    """The report's own names for its rows and columns serve as the id."""
    return Cell(f"{row}/{column}", row, column)


def _framed(number: int, texts: Mapping[str, Iterable[str]]) -> tuple[Grid, list[Cell]]:
    """The printed frame with these rows, and a cell for each place in the rows that this run leaves out."""
    header, *rows = printed("amaral2013", number)
    grid = [header, *([name, *texts.get(name, ["not run"] * len(rest))] for name, *rest in rows)]
    left_out = (_cell(row[0], column) for row in rows if row[0] not in texts for column in header[1:])
    return grid, [replace(cell, verdict="not run", reason="left out by --datasets") for cell in left_out]


def _counts(dataset: Dataset) -> list[int | str]:
    splits = dataset.train, dataset.valid, dataset.test
    kind = "binary" if all(((split.X == 0) | (split.X == 1)).all() for split in splits) else "real-valued"
    return [
        dataset.train.X.shape[1],
        len(np.unique(dataset.train.y)),
        *(len(split.y) for split in splits),
        kind,
    ]


def table1(datasets: Sequence[Dataset]) -> Table:
    """Counted from the loaded arrays."""
    counts = {dataset.name: _counts(dataset) for dataset in datasets}
    as_printed = {name: texts for name, *texts in printed("amaral2013", 1)}
    grid, cells = _framed(1, {name: map(str, values) for name, values in counts.items()})
    for name, values in counts.items():
        for column, value, text in zip(grid[0][1:], values, as_printed[name], strict=True):
            verdict = "agrees" if str(value) == text else "not comparable"
            cells.append(
                replace(_cell(name, column), value=value, published=type(value)(text), verdict=verdict)
            )
    differing = [
        f"{c.row}, {c.column} (printed: {c.published})" for c in cells if c.verdict == "not comparable"
    ]
    note = f"These differ: {'; '.join(differing)}." if differing else "Each count equals the printed one."
    paragraphs = ["# Table 1: the data sets, as loaded", markdown_table(grid), note]
    return Table(",".join(counts), None, grid, paragraphs, cells)


def table2(outcomes: Mapping[str, Outcome], budget: str) -> Table:
    chosen, sizes = [], BUDGETS[budget]
    for name, outcome in outcomes.items():
        for column in printed("amaral2013", 2)[0][1:]:
            module, symbol = column.split("/")
            value = getattr(outcome.columns[f"{module}/EXP"].network, SYMBOLS[symbol])
            chosen.append(replace(_cell(name, column), value=value))
    grid, cells = _framed(2, {name: [f"{c.value:g}" for c in chosen if c.row == name] for name in outcomes})
    candidates = "; ".join(
        f"{symbol} from {', '.join(f'{value:g}' for value in getattr(sizes, field))}"
        for symbol, field in SYMBOLS.items()
        if symbol != "tau"
    )
    paragraphs = [
        f"# Table 2: the hyper-parameters chosen, {budget} budget",
        markdown_table(grid),
        "The report prints this table empty. Each value has the lowest mean validation error "
        f"(repetitions: {sizes.tuning_repetitions}) among its candidates: {candidates}; tau from "
        f"{', '.join(f'{share:g}' for share in sizes.tau_shares)} times the larger of the inputs "
        "and n_h. The JSON file holds every candidate's errors.",
    ]
    details = {"settings": sizes, "tuning": {name: outcome.tuning for name, outcome in outcomes.items()}}
    return Table(",".join(outcomes), budget, grid, paragraphs, cells + chosen, details)


def score(outcomes: Mapping[str, Outcome], datasets: Sequence[Dataset]) -> Errors:
    """The test error of every repetition: the only use of the test labels."""
    return {
        dataset.name: {
            name: [100 * float(np.mean(run.predictions != dataset.test.y)) for run in column.runs]
            for name, column in outcomes[dataset.name].columns.items()
        }
        for dataset in datasets
    }


def _spread(runs: Sequence[float]) -> str:
    return f"{np.mean(runs):05.2f}±{np.std(runs, ddof=1):.2f}%"


def table3(outcomes: Mapping[str, Outcome], errors: Errors, budget: str) -> Table:
    header, tests = printed("amaral2013", 3)[0][1:], comparisons(errors)
    grid, cells = _framed(
        3, {name: [_spread(runs[column]) for column in header] for name, runs in errors.items()}
    )
    count = BUDGETS[budget].repetitions
    controls, models = [["data set", "l", "n_h", "eta_FT", "test error"]], {}
    for name, outcome in outcomes.items():
        cells += [_cell(name, column).mean_of(errors[name][column]) for column in header]
        chosen = (
            getattr(outcome.columns["control"].network, SYMBOLS[symbol]) for symbol in controls[0][1:-1]
        )
        controls.append([name, *(f"{value:g}" for value in chosen), _spread(errors[name]["control"])])
        models[name] = {"seeds": outcome.seeds, "batch_size": outcome.batch_size} | {
            label: {"network": column.network, "best_epochs": [run.best_epoch for run in column.runs]}
            for label, column in outcome.columns.items()
        }
    paragraphs = [
        f"# Table 3: test error, mean ± standard deviation of {count} repetitions, {budget} budget",
        "The report prints this table empty, so every cell is new. The improved track is not run.",
        "(a) Auto-encoders",
        markdown_table([row[:5] for row in grid]),
        "(b) Denoising auto-encoders",
        markdown_table([row[:1] + row[5:] for row in grid]),
        "As in the report, `none` borrows the settings tuned for AE pre-training, which favours "
        "pre-training. This control, which the report lacks, has no pre-training and is tuned for itself:",
        markdown_table(controls),
        *answers(errors, tests),
    ]
    control = {name: columns["control"] for name, columns in errors.items()}
    details = {"control_runs": control, "comparisons": tests, "models": models}
    return Table(",".join(outcomes), budget, grid, paragraphs, cells, details)
