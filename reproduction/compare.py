"""Show each cell of a run beside the published and the committed one. The status is 1 if any departs."""

import argparse
import sys
from collections.abc import Sequence
from math import inf
from pathlib import Path

from reproduction.console import folder, guarded
from reproduction.errors import UserError
from reproduction.report.comparison import TOLERANCES, compare
from reproduction.report.stored import versions_in

RULE = "√2 half-widths of the committed interval, from {:g} to {:g} points".format(*TOLERANCES)


def _points(text: str) -> float:
    if not 0 <= float(text) < inf:
        raise ValueError(text)
    return float(text)


def run(argv: Sequence[str] | None) -> int:
    """The number of cells that depart."""
    parser = argparse.ArgumentParser("python -m reproduction.compare", description=__doc__)
    add = parser.add_argument
    add("run", nargs="?", type=folder, default="runs", metavar="DIR", help="a run's --out (default: runs)")
    committed = Path(__file__).parents[1] / "results"
    add("--committed", type=folder, default=committed, metavar="DIR", help="(default: the clone's results)")
    add("--tolerance", type=_points, metavar="POINTS", help=f"for every cell (default: {RULE})")
    flags = parser.parse_args(argv)
    tables = versions_in(flags.run)
    if not flags.committed.is_dir():
        raise UserError(f"{flags.committed} is not a folder. Name a clone's results/ with --committed.")
    theirs = versions_in(flags.committed)
    comparisons = [
        compare(name, table, theirs.get(name, []), flags.tolerance)
        for name in tables
        for table in tables[name]
    ]
    print(*(comparison.markdown for comparison in comparisons), sep="\n")
    checked, departed = sum(c.checked for c in comparisons), sum(c.departed for c in comparisons)
    rule = RULE if flags.tolerance is None else f"{flags.tolerance:g} points"
    print(
        f"{departed} of {checked} cells depart from the committed results. The tolerance is {rule}."
        if checked
        else "No cell was checked: none has a figure here and in a committed run of the same data and budget."
    )
    if checked and (unchecked := sum(c.unchecked for c in comparisons)):
        print(f"Not checked: {unchecked} with a figure on one side alone, or at another budget.")
    print("The figures come from the JSON files. The verdict is against the published figure.")
    return departed


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: min(run(argv), 1))


if __name__ == "__main__":
    sys.exit(main())
