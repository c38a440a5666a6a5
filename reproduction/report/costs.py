"""The three tables of Amaral et al."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reproduction.datasets.splits import Dataset
from reproduction.report.cells import Cell, mean_percentage
from reproduction.report.cost_findings import Errors, comparisons, findings
from reproduction.report.tables import Grid, Table, markdown_table, printed

Outcomes = Mapping[str, Mapping[str, Any]]
#: Table 2's columns, and the fields of a network that they show.
SYMBOLS = {
    "l": "layers",
    "n_h": "units",
    "tau": "tau",
    "eta_PT": "pretraining_rate",
    "eta_FT": "finetuning_rate",
}


def _blank(number: int, done: Sequence[str]) -> tuple[Grid, list[Cell]]:
    """The printed table's frame, and a cell for each place in the rows that this run leaves out."""
    header, *rows = printed("amaral2013", number)
    grid = [header, *([row[0]] + ["not run"] * (len(row) - 1) for row in rows)]
    left_out = [(row[0], column) for row in rows if row[0] not in done for column in header[1:]]
    return grid, [Cell(*place, verdict="not run", reason="left out by --datasets") for place in left_out]


def _row(grid: Grid, name: str) -> list[str]:
    return next(row for row in grid if row[0] == name)


def table1(datasets: Sequence[Dataset]) -> Table:
    """Counted from the loaded arrays."""
    names = [dataset.name for dataset in datasets]
    (grid, cells), as_printed = _blank(1, names), printed("amaral2013", 1)
    for dataset in datasets:
        splits = dataset.train, dataset.valid, dataset.test
        binary = all(((split.X == 0) | (split.X == 1)).all() for split in splits)
        counts = [dataset.train.X.shape[1], len(np.unique(dataset.train.y)), *(len(s.y) for s in splits)]
        values: list[Any] = [*counts, "binary" if binary else "real-valued"]
        _row(grid, dataset.name)[1:] = map(str, values)
        for column, value, text in zip(grid[0][1:], values, _row(as_printed, dataset.name)[1:], strict=True):
            verdict = "agrees" if str(value) == text else "not comparable"
            cells.append(
                Cell(dataset.name, column, value=value, published=type(value)(text), verdict=verdict)
            )
    differing = [
        f"{c.row}, {c.column} (printed: {c.published})" for c in cells if c.verdict == "not comparable"
    ]
    note = f"These differ: {'; '.join(differing)}." if differing else "Each count equals the printed one."
    paragraphs = ["# Table 1: the data sets, as loaded", markdown_table(grid), note]
    return Table(",".join(names), None, grid, paragraphs, cells)


def table2(outcomes: Outcomes, budget: str, settings: Mapping[str, Any]) -> Table:
    grid, cells = _blank(2, list(outcomes))
    for name, outcome in outcomes.items():
        for place, column in enumerate(grid[0][1:], 1):
            module, symbol = column.split("/")
            value = outcome["columns"][f"{module}/EXP"]["network"][SYMBOLS[symbol]]
            _row(grid, name)[place] = f"{value:g}"
            cells.append(Cell(name, column, value=value))
    candidates = "; ".join(
        f"{symbol} from {', '.join(f'{value:g}' for value in settings[field])}"
        for symbol, field in SYMBOLS.items()
        if symbol != "tau"
    )
    paragraphs = [
        f"# Table 2: the hyper-parameters chosen, {budget} budget",
        markdown_table(grid),
        "The report prints this table empty. Each value has the lowest mean validation error "
        f"(repetitions: {settings['tuning_repetitions']}) among its candidates: {candidates}; tau from "
        f"{', '.join(f'{share:g}' for share in settings['tau_shares'])} times the larger of the inputs "
        "and n_h. The JSON file holds every candidate's errors.",
    ]
    tuning = {name: outcome["tuning"] for name, outcome in outcomes.items()}
    return Table(
        ",".join(outcomes), budget, grid, paragraphs, cells, {"settings": settings, "tuning": tuning}
    )


def score(outcomes: Outcomes, datasets: Sequence[Dataset]) -> Errors:
    """The test error of every repetition: the only use of the test labels."""
    return {
        dataset.name: {
            name: [100 * float(np.mean(run["predictions"] != dataset.test.y)) for run in column["results"]]
            for name, column in outcomes[dataset.name]["columns"].items()
        }
        for dataset in datasets
    }


def _spread(runs: Sequence[float]) -> str:
    return f"{np.mean(runs):05.2f}±{np.std(runs, ddof=1):.2f}%"


def table3(outcomes: Outcomes, errors: Errors, budget: str) -> Table:
    grid, cells = _blank(3, list(outcomes))
    controls = [["data set", "l", "n_h", "eta_FT", "test error"]]
    for name, columns in errors.items():
        _row(grid, name)[1:] = [_spread(columns[column]) for column in grid[0][1:]]
        cells += [Cell(name, c, "paper", *mean_percentage(columns[c]), columns[c]) for c in grid[0][1:]]
        network = outcomes[name]["columns"]["control"]["network"]
        chosen = [f"{network[SYMBOLS[symbol]]:g}" for symbol in controls[0][1:-1]]
        controls.append([name, *chosen, _spread(columns["control"])])
    tests = comparisons(errors)
    repetitions = len(next(iter(outcomes.values()))["seeds"])
    paragraphs = [
        f"# Table 3: test error, mean ± standard deviation of {repetitions} repetitions, {budget} budget",
        "The report prints this table empty, so every cell is new. The improved track is not run.",
        "(a) Auto-encoders",
        markdown_table([row[:5] for row in grid]),
        "(b) Denoising auto-encoders",
        markdown_table([row[:1] + row[5:] for row in grid]),
        "As in the report, `none` borrows the settings tuned for AE pre-training, which favours "
        "pre-training. This control, which the report lacks, has no pre-training and is tuned for itself:",
        markdown_table(controls),
        *findings(errors, tests),
    ]
    models = {
        name: {"seeds": outcome["seeds"], "batch_size": outcome["batch_size"]}
        | {
            label: {
                "network": column["network"],
                "best_epochs": [int(r["best_epoch"]) for r in column["results"]],
            }
            for label, column in outcome["columns"].items()
        }
        for name, outcome in outcomes.items()
    }
    control = {name: columns["control"] for name, columns in errors.items()}
    details = {"control_runs": control, "comparisons": tests, "models": models}
    return Table(",".join(outcomes), budget, grid, paragraphs, cells, details)
