"""The answer to Amaral et al.'s question: which cost is best, where, and does pre-training help?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from pathlib import Path

import numpy as np

from reproduction.experiments.costs.protocol import COSTS, MODULES
from reproduction.report.figures import panels, save
from reproduction.report.significance import LEVEL, Difference, holm, paired_test
from reproduction.report.tables import Tables, markdown_table
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

#: For each data set and column, the test error of each repetition.
Errors = Mapping[str, Mapping[str, list[float]]]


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
    """Confirmed if paired t-tests, with Holm's correction, tell two costs apart on some data set."""
    if not (table := evidence(tables, "amaral2013/table3")):
        return NOT_RUN
    tests = [
        t for t in table.detail("comparisons", list[Comparison]) if not t.second.endswith(("none", "control"))
    ]
    told = sorted({test.dataset for test in tests if test.significant})
    where = f"on {len(told)} of {len({test.dataset for test in tests})} data sets"
    text = f"The costs can be told apart {where}" + (f": {', '.join(told)}." if told else ".")
    return Verdict(word_for(bool(told), table), text, [table.path], caveat=where)


def _wins(tests: Sequence[Comparison], dataset: str, module: str) -> set[tuple[str, ...]]:
    """(lower error, higher error) for each difference that can be told, without the module's prefix."""
    told = [
        (test.first, test.second)[:: 1 if test.difference < 0 else -1]
        for test in tests
        if test.dataset == dataset and test.first.startswith(f"{module}/") and test.significant
    ]
    return {tuple(column.split("/")[-1] for column in pair) for pair in told}


def _among_costs(wins: set[tuple[str, ...]]) -> str:
    beaten = {cost: [other for other in COSTS if (cost, other) in wins] for cost in COSTS}
    return "; ".join(f"{c} beats {' and '.join(others)}" for c, others in beaten.items() if others)


def _against(wins: set[tuple[str, ...]], baseline: str) -> str:
    effects = {
        "helps": [cost for cost in COSTS if (cost, baseline) in wins],
        "hurts": [cost for cost in COSTS if (baseline, cost) in wins],
    }
    return "; ".join(f"{effect} with {', '.join(costs)}" for effect, costs in effects.items() if costs)


def _stragglers(errors: Errors) -> list[str]:
    counts = {
        f"{name} {column}": int(np.sum(np.array(runs) > 2 * np.median(runs) + 1))
        for name, columns in errors.items()
        for column, runs in columns.items()
    }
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


def draw_distributions(errors: Errors, budget: str, path: Path) -> None:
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
        panel.invert_yaxis()
    save(figure, path)
