"""The verdict on each claim, by a stated rule, from the tables of a run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.report import swarm_ablation
from reproduction.report.cells import FULL_BUDGETS, Cell
from reproduction.report.lip_reading import BASELINES, METHODS, ROWS_OF_TABLE_5
from reproduction.report.significance import LEVEL, paired_test
from reproduction.report.stored import Stored
from reproduction.report.tables import printed

Tables = Mapping[str, Sequence[Stored]]
#: A model with a higher error has learnt next to nothing.
FAILED = 50
SUBSTITUTES = {"avletters": "AVLetters", "miracl": "MIRACL-VC1"}


@dataclass(frozen=True)
class Finding:
    """``points`` are drawn along ``measure``. With none, the first source's own figure is shown.

    ``caveat`` stands beside the verdict in the summary, for a reader who goes no further.
    """

    verdict: str
    text: str
    sources: Sequence[Path] = ()
    points: Mapping[str, Cell] = field(default_factory=dict)
    measure: str = "test error (%)"
    caveat: str = ""


NOT_RUN = Finding("open", "Not run.")


def _verdict(holds: bool, budget: str | None, dataset: str = "") -> str:
    word = "confirmed" if holds else "not confirmed"
    if dataset == "digits":
        return f"open ({word} on substitute digits)"
    return word if budget in FULL_BUDGETS else f"open ({word} at the {budget} budget)"


def _seeds(cell: Cell) -> str:
    return "one seed" if len(cell.runs) == 1 else f"{len(cell.runs)} seeds"


def _with_cells(
    tables: Tables, name: str, places: Mapping[str, tuple[str, str | None, str]]
) -> tuple[Stored, dict[str, Cell]] | None:
    """The first version of a table that has a value in all these places, and those cells."""
    for table in tables.get(name, []):
        cells = {label: cell for label, place in places.items() if (cell := table.cell(*place))}
        if len(cells) == len(places):
            return table, cells
    return None


def _table2(tables: Tables, *names: str) -> tuple[Stored, dict[str, Cell], list[Any]] | None:
    """The cells of these models, and the McNemar tests among them."""
    places = {name: (name[-1], "PSO" if name.startswith("pso") else "Human", "paper") for name in names}
    if not (found := _with_cells(tables, "sui2017/table2", places)):
        return None
    return *found, [
        test for test in found[0].details["mcnemar"] if {test["first"], test["second"]} <= set(names)
    ]


def swarm_against_expert(tables: Tables) -> Finding:
    """Confirmed if McNemar's test, with Holm's correction, finds no swarm's model worse than the expert's."""
    if not (found := _table2(tables, "human-1", "human-2", "pso-1", "pso-2")):
        return NOT_RUN
    table, cells, tests = found
    tests = [test for test in tests if test["second"].startswith("human")]
    worse = sum(test["p_holm"] < LEVEL and test["only_first"] > test["only_second"] for test in tests)
    text = (
        "With one and two layers, the swarm's test error is {2:.2f}% and {3:.2f}%, and the expert's {0:.2f}% "
        "and {1:.2f}%."
    ).format(*(cell.value for cell in cells.values()))
    seeds = ", ".join(f"{name} has {_seeds(cell)}" for name, cell in cells.items())
    text += (
        f" The swarm is worse in {worse} of {len(tests)} tests, which pair the models by seed ({seeds})."
        " The two differ in more than who tuned them. The swarm searches mask-out noise with the paper's "
        "costs, and the expert has Gaussian noise and cross-entropy. The table gives the epochs of each."
    )
    sources = [table.path]
    for ablation in tables.get("sui2017/swarm_ablation", [])[:1]:
        text += f"\n\n{swarm_ablation.summary(ablation)}"
        sources.append(ablation.path)
    return Finding(_verdict(not worse, table.budget, table.dataset), text, sources, cells)


def two_layers(tables: Tables) -> Finding:
    """Confirmed if no search failed, and the same tests put the swarm's two layers ahead of one and three."""
    if not (found := _table2(tables, "pso-1", "pso-2", "pso-3")):
        return NOT_RUN
    table, cells, tests = found
    better = sum(test["p_holm"] < LEVEL and test["only_first"] < test["only_second"] for test in tests)
    text = "The swarm's one, two and three layers err on {:.2f}%, {:.2f}% and {:.2f}%.".format(
        *(cell.value for cell in cells.values())
    )
    text += f" Two are better in {better} of {len(tests)} tests."
    caveats = []
    if failed := [name for name, cell in cells.items() if np.mean(cell.runs) > FAILED]:
        caveats.append(f"the search failed for {' and '.join(failed)}")
        text += (
            f" But {caveats[0]}, with most images wrong, which says little about depth. We added that "
            "condition to the rule after seeing such a failure."
        )
    if (one := table.cell("1", "Human")) and (two := table.cell("2", "Human")):
        text += f" The expert's one and two layers err on {one.text()} and {two.text()}."
    if ours := {f"improved-{n}": cell for n in "123" if (cell := table.cell(n, "PSO", "improved"))}:
        listed = "; ".join(f"{cell.text()} at depth {cell.row}" for cell in ours.values())
        text += f" Our improved track errs on {listed}."
        cells |= ours
        best = min(ours.values(), key=lambda cell: float(np.mean(cell.runs)))
        if best.row != "2" and "improved-2" in ours:
            caveats.append(f"our improved track errs least at depth {best.row}")
    verdict = _verdict(not failed and 0 < better == len(tests), table.budget, table.dataset)
    return Finding(verdict, text, [table.path], cells, caveat="; ".join(caveats))


def speed(tables: Tables) -> Finding:
    """Confirmed if the mDAE reaches each of three validation errors in a tenth of the DAE's time or less."""
    if not (versions := tables.get("bench/race")):
        return NOT_RUN
    race = versions[0]
    ratios = {f"to {goal['error']:.2f}%": goal["mdae"] / goal["dae"] for goal in race.details["goals"]}
    text = (
        f"To reach the same error, the mDAE took {min(ratios.values()):.1f} to {max(ratios.values()):.1f} "
        f"times the DAE's time, with one layer, one seed and {race.details['sizes']['race_rows']:,} images."
    )
    points = {label: Cell(label, "", value=ratio, published=0.1) for label, ratio in ratios.items()}
    verdict = _verdict(max(ratios.values()) <= 0.1, race.budget, race.dataset)
    measure = "the mDAE's time as a multiple of the DAE's"
    return Finding(verdict, text, [race.path], points, measure, "one layer and one seed")


def fitness(tables: Tables) -> Finding:
    """Confirmed if its rank correlation with the fine-tuned error is clearly above 0 on every data set."""
    if not (versions := tables.get("search/fitness")):
        return NOT_RUN
    table = versions[0]
    cells = [cell for cell in table.cells if cell.track == "paper"]
    listed = ", ".join(f"{cell.value:.2f} on {cell.row}" for cell in cells)
    text = f"Over random stacks, its rank correlation with the fine-tuned error is {listed}."
    holds = all((cell.low or 0) > 0 for cell in cells)
    return Finding(_verdict(holds, table.budget, table.dataset), text, [table.path])


def equation_14(tables: Tables) -> Finding:
    """Confirmed unless a linear probe finds it worse than the Gauss-Newton form, each at its better rate."""
    if not (versions := tables.get("sui2017/ablation")):
        return NOT_RUN
    table = versions[0]
    cells = {cell.row: cell for cell in table.cells if cell.column == "Linear probe" and cell.runs}
    literal, ours, untrained = (
        min((c for row, c in cells.items() if row.startswith(start)), key=lambda c: sum(c.runs), default=None)
        for start in ("Eq. 14", "Gauss", "No pre-training")
    )
    if not (literal and ours and untrained):
        return Finding("open", "A reading diverged at both rates.", [table.path])
    test = paired_test(literal.runs, ours.runs)
    text = (
        f"A linear probe errs on {literal.value:.1f}% as printed, {ours.value:.1f}% with the sigmoid's slope "
        f"put in (p = {test['p']:.2g}), and {untrained.value:.1f}% with no training."
    )
    verdict = _verdict(test["p"] >= LEVEL or test["difference"] < 0, table.budget, table.dataset)
    return Finding(verdict, text, [table.path], cells, "validation error of a linear probe (%)")


def _lips(
    tables: Tables, corpora: Mapping[str, str], methods: Sequence[str], track: str
) -> Iterator[tuple[Stored, dict[str, Cell], str, bool]]:
    """For each corpus that ran: its table and cells, them in words, and whether the network is ahead.

    ``methods`` are a network, the SVM on its descriptors, and any others to draw.
    """
    for name, title in corpora.items():
        places = {f"{title}: {METHODS[m]}": (METHODS[m], None, track) for m in methods}
        if found := _with_cells(tables, f"lipreading/{name}", places):
            (ours, svm, *_), gain = found[1].values(), found[0].details[f"{methods[0]}_minus_svm"]
            how = f"{found[0].budget} budget, p = {gain['p']:.2g}"
            words = f"{ours.value:.1f}% against {svm.value:.1f}% on {title} ({how})"
            yield *found, words, gain["p"] < LEVEL and gain["difference"] > 0


def _lip_finding(tables: Tables, network: str, track: str, *others: str) -> Finding:
    methods, needs_ouluvs = (network, BASELINES[network], *others), track == "paper"
    real = list(_lips(tables, {"ouluvs": "OuluVS"}, methods, track))
    if not (found := real or list(_lips(tables, SUBSTITUTES, methods, track))):
        return Finding("not testable here", "OuluVS is not run.") if needs_ouluvs else NOT_RUN
    used, cells, words, ahead = zip(*found, strict=True)
    budget = next((table.budget for table in used if table.budget not in FULL_BUDGETS), used[0].budget)
    where = "Its" if real else "OuluVS is not run. On substitute corpora, its"
    return Finding(
        "not testable here" if needs_ouluvs and not real else _verdict(all(ahead), budget),
        f"{where} accuracy is {', and '.join(words)}.",
        [table.path for table in used],
        {label: cell for some in cells for label, cell in some.items()},
        "accuracy (%)" if real else "accuracy (%) on substitute corpora",
        "" if real else f"OuluVS is not run; ahead on {sum(ahead)} of {len(ahead)} substitute corpora",
    )


def lip_reading(tables: Tables) -> Finding:
    """Confirmed if a t-test paired by OuluVS's speakers puts it ahead of an SVM on the same descriptors."""
    finding = _lip_finding(tables, "msda", "paper", "segmented")
    theirs, baseline = (float(printed("sui2017", 5)[ROWS_OF_TABLE_5[m]][1]) for m in ("msda", "segmented"))
    text = f"{finding.text} The paper claims {theirs - baseline:.1f} points over a baseline that it quotes."
    if ours := [f"{cell.value:.1f}%" for cell in finding.points.values() if cell.row == METHODS["segmented"]]:
        text += f" Our reading of that baseline, an SVM on three segments in time, has {' and '.join(ours)}."
    return replace(finding, text=text)


def costs(tables: Tables) -> Finding:
    """Confirmed if paired t-tests, with Holm's correction, tell two costs apart on some data set."""
    if not (versions := tables.get("amaral2013/table3")):
        return NOT_RUN
    table = versions[0]
    tests = [
        test for test in table.details["comparisons"] if not test["second"].endswith(("none", "control"))
    ]
    told = sorted({test["dataset"] for test in tests if test["p_holm"] < LEVEL})
    where = f"on {len(told)} of {len({test['dataset'] for test in tests})} data sets"
    text = f"The costs can be told apart {where}" + (f": {', '.join(told)}." if told else ".")
    return Finding(_verdict(bool(told), table.budget), text, [table.path], caveat=where)


def improved_mnist(tables: Tables) -> Finding:
    """Confirmed if our interval lies below the figure of the paper's proposed method."""
    if not (
        found := _with_cells(
            tables, "sui2017/table4", {"improved": ("Our proposed method", None, "improved")}
        )
    ):
        return NOT_RUN
    table, cells = found
    ours = cells["improved"]
    text = (
        f"Its test error is {ours.value:.2f}% with {_seeds(ours)}, and its interval {ours.low:.2f}% to "
        f"{ours.high:.2f}%; the paper has {ours.published:.2f}%. It differs from the paper in its training "
        "as well as in its search. It was revised twice on validation rows after test errors had been seen, "
        "the second time because one seed of three had failed. So a narrow win is weak evidence."
    )
    if control := table.cell("No pre-training", None, "improved"):
        cells["no pre-training"] = control
        text += f" With no pre-training, ours is {control.value:.2f}%."
    holds = (ours.high or 0) < float(ours.published or 0)
    caveat = "revised after test errors had been seen"
    return Finding(_verdict(holds, table.budget, table.dataset), text, [table.path], cells, caveat=caveat)


def improved_lips(tables: Tables) -> Finding:
    """Confirmed if a t-test paired by speaker puts it ahead on every corpus, with no speaker adaptation."""
    return _lip_finding(tables, "improved_msda", "improved")


#: Each function's docstring is its rule, as the report states it.
CLAIMS: dict[str, Callable[[Tables], Finding]] = {
    "The swarm matches or beats the expert": swarm_against_expert,
    "Two layers are best": two_layers,
    "The mSDA is 10 to 100 times faster than the SDA": speed,
    "The last layer's loss is a useful fitness": fitness,
    "Eq. 14 trains as printed": equation_14,
    "mSDA features beat LBP-TOP + SVM": lip_reading,
    "The cost function matters": costs,
    "Ours: the improved track beats the paper on MNIST": improved_mnist,
    "Ours: the improved mSDA beats an SVM on the same lip descriptors": improved_lips,
}
