"""The study's two tables, each with the project's target for it, and the claims that they bear on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from reproduction.experiments.rivals.protocol import BUDGETS, METHODS, Case, Run
from reproduction.report.cells import Cell, Difference, paired_test
from reproduction.report.tables import Rows, Table, Tables, as_texts, cells_in, markdown_table, plain
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for
from reproduction.search.ties import first_best

Runs = Mapping[str, Sequence[Run]]
#: The project's target with few labels, and what Rasmus et al. 2015 report, who tuned on 10,000 more.
FEW_LABELS_TARGET, LADDER_PUBLISHED = 1.5, 0.84
#: On tables: the share of them on which no rival may err less, and how far behind ours may be on any.
LEVEL_SHARE, MOST_BEHIND = 2 / 3, {True: 1.25, False: 1.05}
SEEDS = 3


def _errors(runs: Sequence[Run], method: str) -> dict[int, float]:
    return dict(sorted((run.seed, run.error) for run in runs if run.method == method))


def _cell(name: str, runs: Sequence[Run], method: str) -> Cell:
    cell, errors = Cell(f"{name}/{method}", name, METHODS[method].title, "improved"), _errors(runs, method)
    return cell.mean_of(list(errors.values())) if errors else replace(cell, verdict="not run")


def _paired(runs: Sequence[Run], other: str) -> tuple[list[float], list[float]]:
    """Our errors and the other's, for the seeds that both have."""
    ours, theirs = _errors(runs, "ours"), _errors(runs, other)
    return [ours[seed] for seed in ours if seed in theirs], [theirs[seed] for seed in ours if seed in theirs]


def _met(holds: bool, seeds: int) -> str:
    return ("met" if holds else "missed") + f", but with {seeds} of its {SEEDS} seeds" * (seeds < SEEDS)


def few_labels_table(cases: Sequence[Case], runs: Runs, budget: str) -> Table:
    [case], sizes = cases, BUDGETS[budget]
    cells = [_cell(case.name, runs[case.name], method) for method in case.methods]
    pairs = {method: _paired(runs[case.name], method) for method in case.methods[1:]}
    gaps = {method: paired_test(*pair) for method, pair in pairs.items() if len(pair[0]) > 1}
    grid: Rows = [["Method", "Seeds", "Test error (%)", "Ours less it, in points"]]
    for method, cell in zip(case.methods, cells, strict=True):
        grid.append([cell.column, str(len(cell.runs)), cell, gaps[method].text() if method in gaps else "-"])
    ours, finding = cells[0], "Ours is not run."
    if isinstance(ours.value, float):
        met = _met(ours.value <= FEW_LABELS_TARGET, len(ours.runs))
        finding = f"The project's target, a mean of at most {FEW_LABELS_TARGET}%, is {met}."
    paragraphs = [
        f"# {case.name.upper()} with {sizes.labels:,} labels, {budget} budget",
        markdown_table(as_texts(grid, Cell.text)),
        f"{finding} Rasmus et al. 2015 report {LADDER_PUBLISHED}% for their ladder network, which was tuned "
        "on 10,000 further labels.",
        "Each seed draws its labelled rows from the training images, as many of each digit; the others come "
        "with no label. Intervals are Student's, over seeds, and differences are paired by seed. Ours is "
        f"what `SwarmClassifier(time_limit={sizes.images:g})` does: its search validates on a fifth of those "
        "labels. With reconstruction off, the networks that it chose train for as many steps with no "
        "decoder, and keep their other use of unlabelled rows. The SVM is scikit-learn's, untuned, on the "
        f"pixels. Self-training wraps that SVM, and gets {sizes.self_trained:,} of the unlabelled rows.",
    ]
    details = {"settings": sizes, "gaps": gaps, "finding": finding}
    return Table(
        case.name, budget, as_texts(grid, Cell.figure), paragraphs, cells, details, case.name != "mnist"
    )


@dataclass(frozen=True)
class Standing:
    """Our mean error on a table over that of its ``rival``, and the ``gap`` in percent of the latter."""

    rival: str
    classes: bool
    ratio: float
    seeds: int
    gap: Difference


def _standing(runs: Sequence[Run]) -> Standing | None:
    """Against the better of boosting and the SVM, or for a quantity against boosting."""
    pairs = {name: _paired(runs, name) for name in ("boosting", "svm")[: 1 + any(r.classes for r in runs)]}
    if not all(ours for ours, _ in pairs.values()):
        return None
    rival = first_best(pairs, lambda name: sum(pairs[name][1]) / len(pairs[name][1]))
    scale = 100 * len(pairs[rival][1]) / max(sum(pairs[rival][1]), 1e-9)
    gap = paired_test(*([scale * error for error in side] for side in pairs[rival]))
    return Standing(rival, runs[0].classes, 1 + gap.difference / 100, len(pairs[rival][0]), gap)


def _finding(standings: Sequence[Standing]) -> str:
    sentences = []
    if ratios := [one.ratio for one in standings if one.classes]:
        level = sum(ratio <= 1 + 1e-9 for ratio in ratios)
        holds = level >= LEVEL_SHARE * len(ratios) and max(ratios) <= MOST_BEHIND[True]
        sentences.append(
            f"With classes, our mean error is no higher than the better rival's on {level} of {len(ratios)} "
            f"tables, and at most {max(ratios):.2f} times it. The project's target, two tables in three and "
            f"{MOST_BEHIND[True]}, is {_met(holds, min(one.seeds for one in standings))}."
        )
    if ratios := [one.ratio for one in standings if not one.classes]:
        holds = max(ratios) <= MOST_BEHIND[False]
        sentences.append(
            f"With a quantity, our RMSE is {min(ratios):.2f} to {max(ratios):.2f} times that of boosting. "
            f"The target, at most {MOST_BEHIND[False]}, is "
            f"{_met(holds, min(one.seeds for one in standings))}."
        )
    return " ".join(sentences) or "Ours has no rival to stand against yet."


def tables_table(cases: Sequence[Case], runs: Runs, budget: str) -> Table:
    sizes, methods = BUDGETS[budget], ("ours", "boosting", "svm", "ridge")
    standings = {case.name: standing for case in cases if (standing := _standing(runs[case.name]))}
    grid: Rows = [["Table", "Score", *(METHODS[method].title for method in methods), "Ours over the rival's"]]
    for case in sorted(cases, key=lambda case: "ridge" in case.methods):
        cells = [_cell(case.name, runs[case.name], one) if one in case.methods else "-" for one in methods]
        ratio = f"{standings[case.name].ratio:.2f}" if case.name in standings else "-"
        grid.append([case.name, "RMSE" if "ridge" in case.methods else "error", *cells, ratio])
    paragraphs = [
        f"# Real tables, {budget} budget",
        markdown_table([[plain(row[0]), *row[1:]] for row in as_texts(grid, Cell.text)]),
        finding := _finding(list(standings.values())),
        "The error is in percent of the test rows, and the RMSE in percent of their standard deviation. Each "
        "seed tests on another fifth of one fixed shuffle, and all methods train on the rest. Intervals are "
        "Student's, over seeds; as the training rows overlap, they may be too narrow. Ours is what "
        f"`SwarmClassifier` or `SwarmRegressor` does with `time_limit={sizes.table:g}`. The others are "
        "scikit-learn's, untuned: `HistGradientBoosting`, and on standardised columns `SVC` and `Ridge`. The "
        "rival is the better of the first two, or for a quantity the first. The tables are from PMLB (Olson "
        "et al. 2017, Romano et al. 2021), which has them from UCI, StatLib and others.",
    ]
    details = {"settings": sizes, "standings": standings, "finding": finding}
    return Table(", ".join(runs), budget, as_texts(grid, Cell.figure), paragraphs, cells_in(grid), details)


TABLES = {"few_labels": few_labels_table, "tables": tables_table}


def reconstruction(tables: Tables) -> Verdict:
    """Confirmed if, on MNIST with 1,000 labels, a t-test paired by seed shows that our networks err less than
    they do with no decoder. Refuted if it shows that they err more."""
    if not (table := evidence(tables, "improved/few_labels")):
        return NOT_RUN
    cells = {cell.column: cell for cell in table.figures.values()}
    text = (
        "; ".join(f"{name}: {cell.text()}" for name, cell in cells.items()) + f". {table.details['finding']}"
    )
    gap = table.detail("gaps", dict[str, Difference]).get("no-reconstruction")
    less, more = (bool(gap and gap.significant and sign * gap.difference > 0) for sign in (-1, 1))
    text += f" Reconstruction changes the error by {gap.text()} points." if gap else ""
    return Verdict(word_for(less, more, table), text, [table.path], cells)


def on_tables(tables: Tables) -> Verdict:
    """Confirmed if on every table our error is shown to be less than a quarter above the better rival's, and
    our RMSE less than 5% above that of boosting. Refuted if it is shown to be more on some."""
    if not (table := evidence(tables, "improved/tables")):
        return NOT_RUN
    standings = table.detail("standings", dict[str, Standing])
    limits = [(one.gap, 100 * (MOST_BEHIND[one.classes] - 1)) for one in standings.values() if one.seeds > 1]
    within = sum(gap.high < limit for gap, limit in limits)
    word = word_for(
        0 < within == len(table.dataset.split(", ")), any(gap.low > limit for gap, limit in limits), table
    )
    points = {
        name: Cell(name, name, one.rival, "improved", one.gap.difference, one.gap.low, one.gap.high)
        for name, one in standings.items()
    }
    caveat = f"shown on {within} of {len(standings)} tables" * (within < len(standings))
    measure = "our error above the rival's, in % of it"
    return Verdict(word, table.details["finding"], [table.path], points, measure, caveat)
