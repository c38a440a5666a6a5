"""The rules for the claims that Tables 2 to 4 and the ablations bear on."""

from statistics import fmean

from reproduction.experiments.mnist import ablations
from reproduction.experiments.mnist.scores import McNemar
from reproduction.report.cells import Cell, paired_test
from reproduction.report.tables import Stored, Tables
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

#: A model with a higher error has learnt next to nothing.
FAILED = 50


def _seeds(cell: Cell) -> str:
    return "one seed" if len(cell.runs) == 1 else f"{len(cell.runs)} seeds"


def _among(table: Stored, names: tuple[str, ...]) -> tuple[dict[str, Cell], list[McNemar]]:
    """The cells of these models, and the McNemar tests among them."""
    tests = [t for t in table.detail("mcnemar", list[McNemar]) if {t.first, t.second} <= set(names)]
    return {name: table.figures[name] for name in names}, tests


def swarm_against_expert(tables: Tables) -> Verdict:
    """Confirmed if McNemar's test, with Holm's correction, finds no swarm's model worse than the expert's."""
    names = ("human-1", "human-2", "pso-1", "pso-2")
    if not (table := evidence(tables, "sui2017/table2", *names)):
        return NOT_RUN
    cells, tests = _among(table, names)
    tests = [test for test in tests if test.second.startswith("human")]
    worse = sum(test.significant and test.only_first > test.only_second for test in tests)
    expert, swarm = (" and ".join(f"{cells[n].figure()}%" for n in pair) for pair in (names[:2], names[2:]))
    text = f"With one and two layers, the swarm's test error is {swarm}, and the expert's {expert}."
    seeds = ", ".join(f"{name} has {_seeds(cell)}" for name, cell in cells.items())
    text += (
        f" The swarm is worse in {worse} of {len(tests)} tests, which pair the models by seed ({seeds})."
        " The two differ in more than who tuned them. The swarm searches mask-out noise with the paper's "
        "costs, and the expert has Gaussian noise and cross-entropy. The table gives the epochs of each."
    )
    sources = [table.path]
    if ablation := evidence(tables, "sui2017/swarm_ablation"):
        text += f"\n\n{ablations.summary(ablation)}"
        sources.append(ablation.path)
    return Verdict(word_for(not worse, table), text, sources, cells)


def two_layers(tables: Tables) -> Verdict:
    """Confirmed if no search failed, and the same tests put the swarm's two layers ahead of one and three."""
    names = ("pso-1", "pso-2", "pso-3")
    if not (table := evidence(tables, "sui2017/table2", *names)):
        return NOT_RUN
    (cells, tests), caveats = _among(table, names), []
    better = sum(test.significant and test.only_first < test.only_second for test in tests)
    one_layer, two_layer, three_layer = map(Cell.figure, cells.values())
    text = f"The swarm's one, two and three layers err on {one_layer}%, {two_layer}% and {three_layer}%."
    text += f" Two are better in {better} of {len(tests)} tests."
    if failed := [name for name, cell in cells.items() if fmean(cell.runs) > FAILED]:
        caveats.append(f"the search failed for {' and '.join(failed)}")
        text += f" But {caveats[0]}, with most images wrong, which says little about depth."
    if (one := table.figures.get("human-1")) and (two := table.figures.get("human-2")):
        text += f" The expert's one and two layers err on {one.text()} and {two.text()}."
    if ours := {n: cell for n in (1, 2, 3) if (cell := table.figures.get(f"improved-{n}"))}:
        errors = "; ".join(f"{cell.text()} at depth {depth}" for depth, cell in ours.items())
        text += f" Our improved track errs on {errors}."
        cells |= {cell.id: cell for cell in ours.values()}
        if (best := min(ours, key=lambda n: fmean(ours[n].runs))) != 2 and 2 in ours:
            caveats.append(f"our improved track errs least at depth {best}")
    word = word_for(not failed and 0 < better == len(tests), table)
    return Verdict(word, text, [table.path], cells, caveat="; ".join(caveats))


def equation_14(tables: Tables) -> Verdict:
    """Confirmed unless a linear probe finds it worse than the Gauss-Newton form, each at its better rate."""
    if not (table := evidence(tables, "sui2017/ablation")):
        return NOT_RUN
    probes = [cell for cell in table.figures.values() if cell.id.endswith("/probe")]
    starts = "printed/", "gauss-newton/", "untrained/"
    readings = ([cell for cell in probes if cell.id.startswith(start)] for start in starts)
    literal, ours, untrained = (min(some, key=lambda cell: sum(cell.runs), default=None) for some in readings)
    if not (literal and ours and untrained):
        return Verdict("open", "A reading diverged at both rates.", [table.path])
    test = paired_test(literal.runs, ours.runs)
    text = (
        f"A linear probe errs on {literal.value:.1f}% as printed, {ours.value:.1f}% with the sigmoid's slope "
        f"put in (p = {test.p:.2g}), and {untrained.value:.1f}% with no training."
    )
    word, points = word_for(not test.significant or test.difference < 0, table), {c.row: c for c in probes}
    return Verdict(word, text, [table.path], points, "validation error of a linear probe (%)")


def improved_mnist(tables: Tables) -> Verdict:
    """Confirmed if our interval lies below the figure of the paper's proposed method."""
    if not (table := evidence(tables, "sui2017/table4", "improved")):
        return NOT_RUN
    cells = {"improved": (ours := table.figures["improved"])}
    text = (
        f"Its test error is {ours.value:.2f}% with {_seeds(ours)}, and its interval {ours.low:.2f}% to "
        f"{ours.high:.2f}%; the paper has {ours.published:.2f}%. It differs from the paper in its training "
        "as well as in its search."
    )
    if control := table.figures.get("improved-control"):
        cells["no pre-training"] = control
        text += f" With no pre-training, ours is {control.value:.2f}%."
    margin = float(ours.published or 0) - (ours.high or 0)
    caveat = f"by {margin:.2f} points; see `docs/limits.md`" if margin > 0 else ""
    return Verdict(word_for(margin > 0, table), text, [table.path], cells, caveat=caveat)
