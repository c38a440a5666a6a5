"""Write the reproduction report, DIR/README.md: the verdict on each claim, from the tables in DIR."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from reproduction.console import folder, guarded, say
from reproduction.errors import UserError
from reproduction.files import write_text
from reproduction.report import claims_page
from reproduction.report.claims import CLAIMS, Finding, Tables
from reproduction.report.stored import Stored, versions_in


def _race(path: Path) -> list[Stored]:
    """The benchmark's race between mDAE and DAE, as if it were a table."""
    if not path.exists() or not (race := json.loads(path.read_bytes())["parts"].get("race")):
        return []
    return [Stored(path, race["sizes"]["dataset"], race["budget"], race["provenance"], [], race)]


def report(results: Path) -> tuple[dict[str, Finding], str]:
    """Each claim's finding, and the page."""
    versions = versions_in(results)
    try:
        tables: Tables = versions | {"bench/race": _race(results / "bench.json")}
        findings = {title: judge(tables) for title, judge in CLAIMS.items()}
        return findings, claims_page.page(findings, tables, results)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise UserError(f"A JSON file in {results} is not as its command wrote it: {error!r}.") from None


def run(argv: Sequence[str] | None) -> None:
    parser = argparse.ArgumentParser("python -m reproduction.claims", description=__doc__)
    about = "a run's --out (default: runs)"
    parser.add_argument("results", nargs="?", type=folder, default="runs", metavar="DIR", help=about)
    results = parser.parse_args(argv).results
    (findings, page), path = report(results), results / "README.md"
    if path.exists() and not path.read_bytes().startswith(claims_page.TITLE.encode()):
        raise UserError(f"{path} is not a reproduction report, and would be lost. Move it away.")
    for title, finding in findings.items():
        if finding.points and (figure := claims_page.figure_of(title, finding, results)):
            claims_page.draw(title, finding, figure)
    write_text(path, page)
    print(claims_page.summary(findings))
    say(f"Wrote {path}.")


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
