"""The three tables of Amaral et al., and their answer: which cost is best, and does pre-training help?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from reproduction.datasets.splits import Dataset
from reproduction.experiments.costs.protocol import BUDGETS, COSTS, MODULES, Outcome
from reproduction.report.cells import LEVEL, Cell, Difference, holm, paired_test
from reproduction.report.figures import panels, save
from reproduction.report.tables import Grid, Stored, Table, Tables, markdown_table, printed
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

#: Table 2's columns, and the hyper-parameters that they show.
SYMBOLS = {"l": "layers", "n_h": "units", "tau": "tau"}
SYMBOLS |= {"eta_PT": "pretraining_rate", "eta_FT": "finetuning_rate"}
#: For each data set and column, the test error of each repetition.
Errors = Mapping[str, Mapping[str, list[float]]]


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
    X, y = dataset.train
    return [X.shape[1], len(np.unique(y)), *(len(split.y) for split in splits), kind]


def table1(datasets: Sequence[Dataset]) -> Table:
    """Counted from the loaded arrays."""
    counts = {dataset.name: _counts(dataset) for dataset in datasets}
    as_printed = {name: texts for name, *texts in printed("amaral2013", 1)}
    grid, cells = _framed(1, {name: map(str, values) for name, values in counts.items()})
    differing = []
    for name, values in counts.items():
        for column, value, text in zip(grid[0][1:], values, as_printed[name], strict=True):
            cell = replace(_cell(name, column), value=value, published=type(value)(text), verdict="agrees")
            if str(value) != text:
                cell = replace(cell, verdict="not comparable")
                differing.append(f"{name}, {column} (printed: {cell.published})")
            cells.append(cell)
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
    options = {symbol: getattr(sizes, field) for symbol, field in SYMBOLS.items() if symbol != "tau"}
    candidates = "; ".join(f"{name} from {', '.join(f'{v:g}' for v in options[name])}" for name in options)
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


def score(outcome: Outcome, dataset: Dataset) -> dict[str, list[float]]:
    """The test error of every repetition: the only use of the test labels."""
    y, columns = dataset.test.y, outcome.columns
    return {name: [100 * float(np.mean(r.predictions != y)) for r in columns[name].runs] for name in columns}


def _spread(runs: Sequence[float]) -> str:
    return f"{np.mean(runs):05.2f}±{np.std(runs, ddof=1):.2f}%"


def table3(outcomes: Mapping[str, Outcome], errors: Errors, budget: str) -> Table:
    header, tests = printed("amaral2013", 3)[0][1:], comparisons(errors)
    spreads = {name: [_spread(runs[column]) for column in header] for name, runs in errors.items()}
    grid, cells = _framed(3, spreads)
    count = BUDGETS[budget].repetitions
    controls, models = [["data set", "l", "n_h", "eta_FT", "test error"]], {}
    for name, outcome in outcomes.items():
        cells += [_cell(name, column).mean_of(errors[name][column]) for column in header]
        network = outcome.columns["control"].network
        chosen = (f"{value:g}" for value in (network.layers, network.units, network.finetuning_rate))
        controls.append([name, *chosen, _spread(errors[name]["control"])])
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


@dataclass(frozen=True)
class Comparison(Difference):
    dataset: str
    first: str
    second: str


def comparisons(errors: Errors) -> list[Comparison]:
    """Each cost against the others, ``none`` and the control. All data sets form one family for Holm."""
    tests = []
    for (name, columns), module in product(errors.items(), MODULES):
        costs = [f"{module}/{cost}" for cost in COSTS]
        for first, second in [*combinations(costs, 2), *product(costs, (f"{module}/none", "control"))]:
            test = paired_test(columns[first], columns[second])
            tests.append(Comparison(**vars(test), dataset=name, first=first, second=second))
    return holm(tests)


def costs(tables: Tables) -> Verdict:
    """Confirmed if paired t-tests, with Holm's correction, tell two costs apart on some data set. Refuted
    if every difference is shown to be within 0.5 points."""
    if not (table := evidence(tables, "amaral2013/table3")):
        return NOT_RUN
    tests = table.detail("comparisons", list[Comparison])
    tests = [test for test in tests if not test.second.endswith(("none", "control"))]
    told = sorted({test.dataset for test in tests if test.significant})
    where = f"on {len(told)} of {len({test.dataset for test in tests})} data sets"
    text = f"The costs can be told apart {where}" + (f": {', '.join(told)}." if told else ".")
    alike = all(test.low > -0.5 and test.high < 0.5 for test in tests)
    return Verdict(word_for(bool(told), alike, table), text, [table.path], caveat=where)


def _wins(tests: Sequence[Comparison], dataset: str, module: str) -> set[tuple[str, ...]]:
    """(lower error, higher error) for each difference that can be told, without the module's prefix."""
    told = [t for t in tests if t.dataset == dataset and t.first.startswith(f"{module}/") and t.significant]
    pairs = ((t.first, t.second) if t.difference < 0 else (t.second, t.first) for t in told)
    return {tuple(column.split("/")[-1] for column in pair) for pair in pairs}


def _among_costs(wins: set[tuple[str, ...]]) -> str:
    beaten = {cost: [other for other in COSTS if (cost, other) in wins] for cost in COSTS}
    return "; ".join(f"{c} beats {' and '.join(others)}" for c, others in beaten.items() if others)


def _against(wins: set[tuple[str, ...]], baseline: str) -> str:
    helps = [cost for cost in COSTS if (cost, baseline) in wins]
    hurts = [cost for cost in COSTS if (baseline, cost) in wins]
    effects = {"helps": helps, "hurts": hurts}
    return "; ".join(f"{effect} with {', '.join(costs)}" for effect, costs in effects.items() if costs)


def _stragglers(errors: Errors) -> list[str]:
    cells = ((f"{name} {column}", np.array(runs)) for name in errors for column, runs in errors[name].items())
    counts = {cell: np.sum(runs > 2 * np.median(runs) + 1) for cell, runs in cells}
    listing = ", ".join(f"{cell} ({count})" for cell, count in counts.items() if count)
    note = (
        f"Some repetitions are far behind their cell's median, and raise its mean: {listing}. The report's "
        "patience of five epochs can stop a run on a plateau; the JSON file has each run's best epoch."
    )
    return [note] if listing else []


def answers(errors: Errors, tests: Sequence[Comparison]) -> list[str]:
    """Paragraphs of Markdown that say only what the tests show."""
    grid = [["data set", "module", "Which cost?", "Pre-training against `none`", "Against the control"]]
    for name, module in product(errors, MODULES):
        wins = _wins(tests, name, module)
        told = _among_costs(wins), _against(wins, "none"), _against(wins, "control")
        grid.append([name, module, *(answer or "cannot be told apart" for answer in told)])
    return [
        "## Which cost is best, and does pre-training help?",
        markdown_table(grid),
        f"A difference is named if a t-test, paired by seed, gives p < {LEVEL} after Holm's correction for "
        f"all {len(tests)} comparisons. Any other pair cannot be told apart. The tests cover the choice of "
        "seed, and not that of the test rows or of the tuned settings. The learning rates are tuned for CE "
        "alone, as in the report. `table3.png` shows every repetition.",
        *_stragglers(errors),
    ]


def stored_errors(table: Stored) -> Errors:
    errors = {row: {"control": runs} for row, runs in table.details["control_runs"].items()}
    for cell in table.figures.values():
        errors[cell.row][cell.column] = list(cell.runs)
    return errors


def draw_distributions(table: Stored) -> None:
    """Beside the file of Table 3, from which alone it is drawn."""
    errors, budget, path = stored_errors(table), table.budget, table.path.with_suffix(".png")
    columns = ["control", "AE/none", *(f"{module}/{cost}" for module in MODULES for cost in COSTS)]
    labels = ["none, tuned itself", "none, AE's settings", *columns[2:]]
    colours = ["0.3", "0.55", *["C0", "C1", "C2"] * 2]
    title = f"Test error of each repetition, with median and quartiles: {budget} budget"
    figure, axes = panels(1, len(errors), (3.0, 4.0), title)
    for panel, (name, runs) in zip(axes.flat, errors.items(), strict=True):
        values = [runs[column] for column in columns]
        panel.boxplot(values, orientation="horizontal", showfliers=False, medianprops={"color": "black"})
        for place, (repetitions, colour) in enumerate(zip(values, colours, strict=True), 1):
            heights = place + np.linspace(-0.2, 0.2, len(repetitions))
            panel.plot(repetitions, heights, ".", color=colour, alpha=0.6, markersize=4)
        panel.set_yticks(range(1, len(labels) + 1), labels if panel is axes[0, 0] else [""] * len(labels))
        panel.set(title=name, xlabel="test error (%)")
        panel.locator_params(axis="x", nbins=4)
        least, most = np.min(values), 2 * np.median(values, axis=1).max() + 1
        if beyond := int((np.array(values) > most).sum()):
            panel.set(xlim=(least - 0.05 * (most - least), most), title=f"{name} ({beyond} beyond the axis)")
        panel.invert_yaxis()
    save(figure, path)
