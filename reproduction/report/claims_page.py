"""The reproduction report: the verdicts as Markdown, with a figure for each."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from reproduction.report.claims import CLAIMS, Finding, Tables
from reproduction.report.figures import panels, save
from reproduction.report.tables import markdown_table, plain

TITLE, FIGURES = "# Reproduction report", "claims"


def figure_of(title: str, finding: Finding, folder: Path) -> Path | None:
    if finding.points:
        return folder / FIGURES / f"{CLAIMS[title].__name__}.png"
    return next((png for path in finding.sources if (png := path.with_suffix(".png")).exists()), None)


def draw(title: str, finding: Finding, path: Path) -> None:
    figure, [[panel]] = panels(1, 1, (7.5, 1 + 0.32 * len(finding.points)), f"{title}: {finding.verdict}")
    for place, cell in enumerate(finding.points.values()):
        panel.plot([cell.low, cell.high], [place, place], color="C0")
        panel.plot(cell.value, place, "o", color="C0", label="ours")
        if cell.published is not None:
            panel.plot(cell.published, place, "D", color="C1", fillstyle="none", label="published")
    panel.set_yticks(range(len(finding.points)), finding.points)
    panel.set(xlabel=finding.measure, ylim=(len(finding.points) - 0.5, -0.5))
    values = np.array([cell.value for cell in finding.points.values()], float)
    if 0 < 20 * values.min() < values.max():
        panel.set_xscale("log")
        panel.xaxis.get_major_locator().set_params(subs=(1, 2, 5))
        panel.xaxis.set_major_formatter("{x:g}")
    handles, labels = panel.get_legend_handles_labels()
    keys = dict(zip(labels, handles, strict=True))
    panel.legend(keys.values(), keys, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    save(figure, path)


def _link(path: Path, folder: Path) -> str:
    shown = path if not path.with_suffix(".md").exists() else path.with_suffix(".md")
    name = shown.relative_to(folder).as_posix()
    return f"[{plain(name)}]({name})"


def _times(tables: Tables, folder: Path) -> str:
    grid = [["Table", "Budget", "Processor", "Minutes on one core"]]
    for versions in tables.values():
        for table in versions:
            if seconds := table.provenance["time"]["task_seconds"]:
                # Kept models may have been trained on other machines than the one that tabulated them.
                used = table.provenance["time"].get("processors", [table.provenance["hardware"]["processor"]])
                processor = plain(" and ".join(used))
                grid.append(
                    [_link(table.path, folder), table.budget or "-", processor, f"{seconds / 60:.0f}"]
                )
    return markdown_table(grid)


def summary(findings: Mapping[str, Finding]) -> str:
    rows = ([title, one.verdict, one.caveat or "-"] for title, one in findings.items())
    return markdown_table([["Claim", "Verdict", "Caveat"], *rows])


def page(findings: Mapping[str, Finding], tables: Tables, folder: Path) -> str:
    paragraphs = [
        TITLE,
        "`python -m reproduction.claims` writes this page from the JSON files beside it. Each claim has "
        "a stated rule. It is *not confirmed* if the evidence contradicts it or is too weak, and its "
        "paragraph shows which. It is *open* until its evidence has been run at the `standard` budget, and "
        "*not testable here* if its rule needs data that we lack. Lines in the figures are 95% intervals.",
        summary(findings),
    ]
    for title, finding in findings.items():
        links = ", ".join(_link(path, folder) for path in finding.sources)
        paragraphs += [
            f"## {title}",
            f"**{finding.verdict[0].upper()}{finding.verdict[1:]}.** {finding.text}",
            f"Rule: {CLAIMS[title].__doc__}" + (f" Evidence: {links}." if links else ""),
        ]
        if picture := figure_of(title, finding, folder):
            paragraphs.append(f"![{title}]({picture.relative_to(folder).as_posix()})")
    paragraphs += [
        "## Training time",
        "These are the summed times of each table's tasks; two cores need about half as long. Tables share "
        "models, and those of one command show the same time.",
        _times(tables, folder),
    ]
    return "\n\n".join(paragraphs) + "\n"
