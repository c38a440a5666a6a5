"""The verdict on a claim, and the reproduction report that shows them all, with a figure for each."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self
from urllib.parse import quote

import numpy as np

from reproduction.report.cells import FULL_BUDGETS, Cell
from reproduction.report.figures import panels, save
from reproduction.report.tables import Stored, Tables, markdown_table, plain

TITLE, FIGURES = "# Reproduction report", "claims"


@dataclass(frozen=True)
class Verdict:
    """``points`` are drawn along ``measure``. With none, the first source's own figure is shown.

    ``caveat`` stands beside the ``word`` in the summary, for a reader who goes no further.
    """

    word: str
    text: str
    sources: Sequence[Path] = ()
    points: Mapping[str, Cell] = field(default_factory=dict)
    measure: str = "test error (%)"
    caveat: str = ""

    def plus(self, paragraph: str, source: Stored) -> Self:
        return replace(self, text=f"{self.text}\n\n{paragraph}", sources=[*self.sources, source.path])


#: A rule's docstring states it for the report, and its name is that of its figure.
Rule = Callable[[Tables], Verdict]
NOT_RUN = Verdict("open", "Not run.")
REMARK = {"ha": "right", "va": "center", "color": "0.4", "size": "small"}


def word_for(shown_true: bool, shown_false: bool, evidence: Stored) -> str:
    word = "confirmed" if shown_true else "refuted" if shown_false else "undecided"
    if evidence.substitute:
        return f"open ({word} on substitute {evidence.dataset})"
    return word if evidence.budget in FULL_BUDGETS else f"open ({word} at the {evidence.budget} budget)"


def evidence(tables: Tables, name: str, *ids: str) -> Stored | None:
    """The first version of a table in which all these cells have a value."""
    return next((table for table in tables.get(name, []) if set(ids) <= table.figures.keys()), None)


def figure_of(rule: Rule, verdict: Verdict, folder: Path) -> Path | None:
    if verdict.points:
        return folder / FIGURES / f"{rule.__name__}.png"
    return next((png for path in verdict.sources if (png := path.with_suffix(".png")).exists()), None)


def draw(title: str, verdict: Verdict, path: Path) -> None:
    figure, [[panel]] = panels(1, 1, (7.5, 1 + 0.32 * len(verdict.points)), f"{title}: {verdict.word}")
    for place, cell in enumerate(verdict.points.values()):
        if cell.value is None or cell.failed_seeds:
            said = cell.verdict if cell.verdict == "not run" else cell.reason
            height = place if cell.value is None else place - 0.25  # clear of the interval
            panel.text(0.99, height, said, transform=panel.get_yaxis_transform(), **REMARK)
        if cell.value is not None:
            panel.plot([cell.low, cell.high], [place, place], color="C0")
            panel.plot(cell.value, place, "o", color="C0", label="ours")
        if cell.published is not None:
            panel.plot(cell.published, place, "D", color="C1", fillstyle="none", label="published")
    panel.set_yticks(range(len(verdict.points)), verdict.points)
    panel.set(xlabel=verdict.measure, ylim=(len(verdict.points) - 0.5, -0.5))
    values = np.array([cell.value for cell in verdict.points.values()], float)
    if 0 < 20 * np.nanmin(values) < np.nanmax(values):
        panel.set_xscale("log")
        panel.xaxis.get_major_locator().set_params(subs=(1, 2, 5))
        panel.xaxis.set_major_formatter("{x:g}")
    keys = {label: handle for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)}
    panel.legend(keys.values(), keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    save(figure, path)


def _link(path: Path, folder: Path) -> str:
    shown = path.with_suffix(".md") if path.with_suffix(".md").exists() else path
    name = shown.relative_to(folder).as_posix()
    return f"[{plain(name)}]({name})"


def _times(tables: Tables, folder: Path) -> str:
    grid = [["Table", "Budget", "Processor", "Minutes of one worker"]]
    for table in (table for versions in tables.values() for table in versions):
        if seconds := table.provenance.time.task_seconds:
            # Kept models may have been trained on other machines than the one that tabulated them.
            used = " and ".join(table.provenance.time.processors or [table.provenance.processor])
            grid.append([_link(table.path, folder), table.budget or "-", plain(used), f"{seconds / 60:.0f}"])
    return markdown_table(grid)


def _other_figures(tables: Tables, folder: Path, shown: set[Path]) -> list[str]:
    paragraphs = []
    for path in (table.path for versions in tables.values() for table in versions):
        beside = (png for png in sorted(path.parent.glob("*.png")) if png not in shown)
        if pictures := [png for png in beside if path.stem in (png.stem, png.stem.rpartition("_")[0])]:
            names = (quote(png.relative_to(folder).as_posix(), "/+") for png in pictures)
            paragraphs += [f"Beside {_link(path, folder)}:", *(f"![]({name})" for name in names)]
    return ["## Other figures", *paragraphs] * bool(paragraphs)


def summary(verdicts: Mapping[str, Verdict]) -> str:
    rows = ([title, one.word, one.caveat or "-"] for title, one in verdicts.items())
    return markdown_table([["Claim", "Verdict", "Caveat"], *rows])


def page(rules: Mapping[str, Rule], verdicts: Mapping[str, Verdict], tables: Tables, folder: Path) -> str:
    paragraphs = [
        TITLE,
        "`python -m reproduction.claims` writes this page from the JSON files beside it. Each claim has "
        "a stated rule. *Confirmed* and *refuted* each need an interval that excludes the opposite. With "
        "neither it is *undecided*. It is *open* until its evidence has been run at the `standard` budget, "
        "and *not testable here* if its rule needs data that we lack. Lines in the figures are 95% "
        "intervals. `docs/limits.md` lists the choices and rules that were made with test figures in view.",
        summary(verdicts),
    ]
    shown = set()
    for title, verdict in verdicts.items():
        links = ", ".join(_link(path, folder) for path in verdict.sources)
        rule = f"Rule: {' '.join(str(rules[title].__doc__).split())}" + (
            f" Evidence: {links}." if links else ""
        )
        paragraphs += [
            f"## {title}",
            f"**{verdict.word[0].upper()}{verdict.word[1:]}.** {verdict.text}",
            rule,
        ]
        if picture := figure_of(rules[title], verdict, folder):
            paragraphs.append(f"![{title}]({picture.relative_to(folder).as_posix()})")
            shown.add(picture)
    paragraphs += [
        *_other_figures(tables, folder, shown),
        "## Training time",
        "These are the summed times of each table's models; two cores need about half as long. Tables share "
        "models, and those of one command show the same time. Work that models share counts for each, so the "
        "convolutional reader, whose three rows are one training, counts several times over. They are by "
        "the clock, so other work on the machine lengthens them; `docs/speed.md` has the benchmark.",
        _times(tables, folder),
    ]
    return "\n\n".join(paragraphs) + "\n"
