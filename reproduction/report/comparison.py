"""A run's cells against the published and the committed ones."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from reproduction.report.cells import Cell
from reproduction.report.tables import Stored, markdown_table, plain

#: The least and the most that a cell's tolerance can be, in its own unit.
TOLERANCES = (0.1, 5.0)
FIGURES = ("Published", "Committed", "This run")


class Comparison(NamedTuple):
    """``checked`` cells had a committed figure at the same budget, and ``departed`` of them differ.

    ``unchecked`` ones have a figure on one side alone, or at another budget.
    """

    markdown: str
    checked: int
    departed: int
    unchecked: int


def tolerance(committed: Cell) -> float | None:
    """√2 half-widths of its interval, which bound the difference of two independent runs at 95%."""
    if committed.low is None or committed.high is None:
        return None
    return min(max((committed.high - committed.low) / sqrt(2), TOLERANCES[0]), TOLERANCES[1])


def _text(value: float | str | None) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else plain(str(value))


def _against(cell: Cell, committed: Cell, fixed: float | None) -> tuple[list[str], bool]:
    """The difference, the tolerance and the check; and whether the cell departs."""
    allowed = tolerance(committed)
    if allowed is None or isinstance(cell.value, str):
        # A count or a phrase must be the same. A tuned setting may tip with the rounding of another machine.
        same, strict = cell.value == committed.value, allowed is not None or committed.published is not None
        return ["-", "-", "same" if same else "DEPARTS" if strict else "other setting"], strict and not same
    allowed = allowed if fixed is None else fixed
    difference = float(cell.value or 0) - float(committed.value or 0)
    departs = not abs(difference) <= allowed + 1e-9
    return [f"{difference:+.2f}", f"{allowed:.2f}", "DEPARTS" if departs else "within"], departs


def compare(name: str, run: Stored, versions: Sequence[Stored], fixed: float | None = None) -> Comparison:
    """``versions`` are the committed tables of this name. ``fixed`` replaces each cell's own tolerance."""
    grid = [["Cell", "Track", *FIGURES, "Difference", "Tolerance", "Check", "Verdict"]]
    data = run.provenance.data_checksums.keys()
    usable = [v for v in versions if v.dataset == run.dataset or data & v.provenance.data_checksums.keys()]
    usable = [version for version in usable if version.reading == run.reading]
    checked = departed = figures = 0
    for cell in run.cells:
        found = [(v.budget, c) for v in usable if (c := v.figures.get(cell.id))]
        budget, committed = min(found, key=lambda one: one[0] != run.budget, default=(None, None))
        figures += cell.value is not None or committed is not None
        if committed is not None and budget != run.budget:
            check = ["-", "-", f"committed at {budget}"]
        elif cell.value is None or committed is None:
            check = ["-", "-", "-" if cell.value is None else "none committed"]
        else:
            check, departs = _against(cell, committed, fixed)
            checked, departed = checked + 1, departed + departs
        values = map(_text, (cell.published, committed.value if committed else None, cell.value))
        place = plain(f"{cell.row}, {cell.column}")
        grid.append([place, plain(cell.track), *values, *check, plain(cell.judgement())])
    title = plain(f"{name}: {run.dataset}" + (f", {run.budget} budget" if run.budget else ""))
    title += f", reading {plain(run.reading)}" * bool(run.provenance.reading)
    label = " (substitute data)" if run.substitute else ""
    return Comparison(f"## {title}{label}\n\n{markdown_table(grid)}\n", checked, departed, figures - checked)
