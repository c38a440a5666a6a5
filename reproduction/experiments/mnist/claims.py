"""The rules for the claims that Tables 2 to 4 and the ablations bear on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reproduction.experiments.mnist import ablations
from reproduction.experiments.mnist.budgets import BUDGETS, TITLES
from reproduction.experiments.mnist.scores import MARGIN, Gap
from reproduction.experiments.reading import DEFAULT, NAMED, Reading
from reproduction.report.cells import FULL_BUDGETS, Cell, paired_test
from reproduction.report.tables import Stored, Tables, markdown_table, plain
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for
from reproduction.running.provenance import UNSTATED_READING
from reproduction.search.ties import first_best

Pairs = Sequence[tuple[str, str]]
FIRST_COST = (
    "Under both named readings the swarm's first layer has the squared loss of Eq. 14, and the expert's has "
    "cross-entropy. Under the default with `model.first_cost=ce`, they differ only in the settings tuned."
)


def _by_reading(tables: Tables) -> dict[str, Stored]:
    """The best version of Table 2 under each reading, without those of a lower rank than the first."""
    found: dict[str, Stored] = {}
    for table in (versions := tables.get("sui2017/table2", [])):
        if (table.dataset, table.budget) == (versions[0].dataset, versions[0].budget):
            found.setdefault(table.reading, table)
    return found


def _gaps(table: Stored, pairs: Pairs) -> list[Gap | None]:
    """None for a pair that lacks a model, or has no spread between seeds to go by."""
    gaps = table.detail("gaps", list[Gap]) if "gaps" in table.details else []
    return list(map({(gap.first, gap.second): gap for gap in gaps if gap.seeds > 1}.get, pairs))


def _changes(table: Stored) -> list[str]:
    """How a reading that has no name of ours differs from the one that it starts from."""
    if table.reading in NAMED or not (stated := table.provenance.reading):
        return []
    sizes = BUDGETS[table.dataset][str(table.budget)].sizes
    reading = Reading(stated.name, stated.values, sizes)
    return reading.changes_from(sizes.named(reading.start))


def _caveats(table: Stored, label: str, word: str, gaps: Mapping[str, Gap | None], limit: float) -> list[str]:
    """What the summary says of a reading. One of the user's own may have only some of the pairs."""
    if table.reading == DEFAULT:
        against = " and ".join(pair for pair, gap in gaps.items() if gap and gap.low > limit)
        holding = " and ".join(pair for pair, gap in gaps.items() if gap and gap.high < limit)
        return [f"it fails for {against}, but holds for {holding}"] if against and holding else []
    if table.reading in NAMED:
        return [f"{word} under the reading {label}"]
    figures = " and ".join(f"{pair} is {gap.text()}" for pair, gap in gaps.items() if gap)
    return [f"under {plain(label)}, {figures}"] if figures else []


def _judged(tables: Tables, pairs: Pairs, limit: float, shown: Sequence[str]) -> Verdict:
    """Whether the first of each pair errs less than ``limit`` more than the second, under each reading."""
    if not (readings := _by_reading(tables)):
        return NOT_RUN
    words, points, caveats = {}, dict[str, Cell](), []
    grid = [["Reading", *(f"{first} − {second}" for first, second in pairs), "Verdict"]]
    for name, table in readings.items():
        gaps, cells = _gaps(table, pairs), {cell.id: cell for cell in table.cells}
        holds = all(gap and gap.high < limit for gap in gaps)
        words[name] = word_for(holds, any(gap and gap.low > limit for gap in gaps), table)
        lacks = [
            {cells[one].verdict for one in pair} & {"not run", "failed"} or {"one seed"} for pair in pairs
        ]
        if "undecided" in words[name] and any("not run" in some for some in lacks):
            words[name] = "open"
        texts = (
            gap.remarked(table.cells) if gap else min(some) for gap, some in zip(gaps, lacks, strict=True)
        )
        changes = _changes(table)
        label = changes[0] if len(changes) == 1 and not name.startswith(UNSTATED_READING) else name
        grid.append([plain(name + f" ({', '.join(changes)})" * bool(changes)), *texts, words[name]])
        caveats += _caveats(table, label, words[name], dict(zip(grid[0][1:-1], gaps, strict=True)), limit)
        for one in (one for one in shown if one in cells):
            if cells[one].verdict != "not run" or name == DEFAULT:
                points[f"{one}, {label}" if one.startswith(("pso", "random")) else one] = cells[one]
    text = (
        f"This is the verdict under the default reading, `{DEFAULT}`. Below are the differences in test "
        "error, in points, with 95% intervals that cover the test sample and the seeds. One seed is too few "
        "to judge by, and a reading stays open while a pair that could decide it is not run.\n\n"
        + markdown_table(grid)
    )
    order = dict(sorted(points.items(), key=lambda point: shown.index(point[1].id)))
    order = order if any(cell.runs for cell in order.values()) else {}
    paths = [table.path for table in readings.values()]
    return Verdict(words.get(DEFAULT, "open"), text, paths, order, caveat="; ".join(caveats))


def swarm_against_expert(tables: Tables) -> Verdict:
    """Confirmed if, with one layer and with two, the swarm is shown to err less than 0.2 points more than
    the expert. Refuted if it is shown to err more than that at either depth."""
    shown = "human-1", "pso-1", "human-2", "pso-2", "random-2", "pso-3"
    verdict = _judged(tables, [("pso-1", "human-1"), ("pso-2", "human-2")], MARGIN, shown)
    if verdict.sources:
        verdict = replace(verdict, text=f"{verdict.text}\n\n{FIRST_COST}")
    if study := evidence(tables, "sui2017/readings"):
        where = f"validation rows of {TITLES[study.dataset]}, with small stacks at the {study.budget} budget"
        verdict = verdict.plus(
            f"A study changes one thing at a time, on {where}. {study.details['finding']}", study
        )
    if ablation := evidence(tables, "sui2017/swarm_ablation"):
        verdict = verdict.plus(ablations.summary(ablation), ablation)
    return verdict


def two_layers(tables: Tables) -> Verdict:
    """Confirmed if the swarm's two layers are shown to err less than its one and its three. Refuted if they
    are shown to err more than either."""
    shown = [f"{kind}-{depth}" for kind in ("pso", "human", "improved") for depth in (1, 2, 3)]
    return _judged(tables, [("pso-2", "pso-1"), ("pso-2", "pso-3")], 0, shown)


def equation_14(tables: Tables) -> Verdict:
    """Confirmed if a linear probe is shown to err less than 1 point more on it than on the Gauss-Newton form,
    each at its better rate. Refuted if it is shown to err more than that."""
    if not (table := evidence(tables, "sui2017/ablation")):
        return NOT_RUN
    probes = [cell for cell in table.figures.values() if cell.id.endswith("/probe")]
    starts = "printed/", "gauss-newton/", "untrained/"
    readings = ([cell for cell in probes if cell.id.startswith(start)] for start in starts)
    literal, ours, untrained = (
        first_best(some, lambda cell: sum(cell.runs)) if some else None for some in readings
    )
    if not (literal and ours and untrained):
        return Verdict("open", "A reading diverged at both rates.", [table.path])
    gap = paired_test(literal.runs, ours.runs)
    text = (
        f"A linear probe errs on {literal.value:.1f}% as printed, {ours.value:.1f}% with the sigmoid's slope "
        f"put in, and {untrained.value:.1f}% with no training. The first two differ by {gap.text(1)} points."
    )
    word, points = word_for(gap.high < 1, gap.low > 1, table), {cell.row: cell for cell in probes}
    return Verdict(word, text, [table.path], points, "validation error of a linear probe (%)")


def improved_mnist(tables: Tables) -> Verdict:
    """Confirmed if the interval of several seeds lies below the figure of the paper's proposed method.
    Refuted if it lies above."""
    if not (table := evidence(tables, "sui2017/table4", "improved")):
        return NOT_RUN
    cells = {"improved": (ours := table.figures["improved"])}
    text = (
        f"Its test error is {ours.text()}, and the paper's {ours.published:.2f}%. It differs from the paper "
        "in its training as well as in its search."
    )
    # The settings of ladder networks list a committee's members. Stored tables may be of pre-trained stacks.
    stacks = {one["name"] for one in table.details["models"] if "members" not in (one["settings"] or ())}
    if control := table.figures.get("improved-control"):
        without = "no pre-training" if "improved-control" in stacks else "reconstruction off"
        cells[without] = control
        text += f" With {without}, ours is {control.text()}."
    commits = {made for file, made in (table.provenance.models or {}).items() if "improved-seed" in file}
    doubts = ["pre-trained stacks, not the ladder"] * ("improved" in stacks)
    doubts += ["a seed alone was run again, with changed code"] * (len(commits) > 1)
    caveat = "; ".join([*doubts, "see `docs/limits.md`"]) if doubts else ""
    theirs, several = float(ours.published or 0), len(ours.runs) > 1 and table.budget in FULL_BUDGETS
    word = word_for(several and (ours.high or 0) < theirs, several and (ours.low or 0) > theirs, table)
    return Verdict(word, text, [table.path], cells, caveat=caveat)
