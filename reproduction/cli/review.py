"""The commands that read finished tables: ``claims`` and ``compare``."""

from math import inf
from pathlib import Path

from reproduction.cli.console import Request, folder, say
from reproduction.errors import UserError
from reproduction.experiments.audit import audit
from reproduction.experiments.catalogue import CLAIMS, report, tables_in
from reproduction.experiments.costs.tables import draw_distributions
from reproduction.files import write_text
from reproduction.report import comparison, verdicts
from reproduction.report.tables import Tables, markdown_table, plain

RULE = "√2 half-widths of the committed interval, from {:g} to {:g} points".format(*comparison.TOLERANCES)
RUN = "a run's --out (default: runs)"


def claims(request: Request) -> None:
    parser = request.parser()
    parser.add_argument("results", nargs="?", type=folder, default="runs", metavar="DIR", help=RUN)
    results = parser.parse_args(request.argv).results
    (judged, page), path = report(results), results / "README.md"
    if path.exists() and not path.read_bytes().startswith(verdicts.TITLE.encode()):
        raise UserError(f"{path} is not a reproduction report, and would be lost. Move it away.")
    for title, verdict in judged.items():
        if verdict.points and (figure := verdicts.figure_of(CLAIMS[title], verdict, results)):
            verdicts.draw(title, verdict, figure)
    for table in tables_in(results).get("amaral2013/table3", []):
        draw_distributions(table)
    write_text(path, page)
    print(verdicts.summary(judged))
    say(f"Wrote {path}.")


def _points(text: str) -> float:
    if not 0 <= float(text) < inf:
        raise ValueError(text)
    return float(text)


def _audit(tables: Tables, results: Path) -> int:
    grid, checked, differing = [["Table", "Worked out from", "Checks", "Differ"]], 0, list[str]()
    for name, table in ((name, table) for name, versions in tables.items() for table in versions):
        try:
            found, file = audit(name, table), plain(table.path.relative_to(results).as_posix())
        except (LookupError, TypeError, ValueError) as error:
            raise UserError(f"{table.path} is not as its command wrote it: {error!r}.") from None
        grid.append([file, found.source, str(found.checked), str(len(found.differing))])
        checked, differing = checked + found.checked, differing + [f"- {file}: {w}" for w in found.differing]
    print(markdown_table(grid), "", f"{len(differing)} of {checked} checks differ.", *differing, sep="\n")
    return int(bool(differing) or not checked)


def compare(request: Request) -> int:
    parser, committed = request.parser(), Path(__file__).parents[2] / "results"
    add = parser.add_argument
    add("run", nargs="?", type=folder, default=(unnamed := Path("runs")), metavar="DIR", help=RUN)
    add("--committed", type=folder, default=committed, metavar="DIR", help="(default: the clone's results)")
    add("--tolerance", type=_points, metavar="POINTS", help=f"for every cell (default: {RULE})")
    about = "work the committed figures, or those in a given DIR, out again from what is stored with them"
    add("--audit", action="store_true", help=about)
    flags = parser.parse_args(request.argv)
    if flags.audit and flags.run is not unnamed:
        return _audit(tables_in(flags.run), flags.run)
    tables = {} if flags.audit else tables_in(flags.run)
    if not flags.committed.is_dir():
        raise UserError(f"{flags.committed} is not a folder. Name a clone's results/ with --committed.")
    theirs = tables_in(flags.committed)
    if flags.audit:
        return _audit(theirs, flags.committed)
    runs = [(name, run) for name, versions in tables.items() for run in versions]
    checks = [comparison.compare(name, run, theirs.get(name, []), flags.tolerance) for name, run in runs]
    print(*(check.markdown for check in checks), sep="\n")
    checked, departed = sum(c.checked for c in checks), sum(c.departed for c in checks)
    rule = RULE if flags.tolerance is None else f"{flags.tolerance:g} points"
    print(
        f"{departed} of {checked} cells depart from the committed results. The tolerance is {rule}."
        if checked
        else "No cell was checked: none has a figure in a committed run of its data, budget and reading."
    )
    if checked and (unchecked := sum(c.unchecked for c in checks)):
        print(f"Not checked: {unchecked} with a figure on one side alone, or at another budget.")
    print("The figures come from the JSON files. The verdict is against the published figure.")
    return int(departed > 0 or not checked)
