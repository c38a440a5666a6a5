"""Whether a target holds classes or a quantity, and the numbers of a quantity."""

from collections.abc import Sequence

import numpy as np

from reproduction.datasets.user import cells, forms
from reproduction.datasets.user.schema import Schema

TASKS = ("auto", "classification", "regression")
#: So few different numbers are classes, and more than ``MAX_CLASSES`` never are.
FEW, MAX_CLASSES = 20, 1000


def is_quantity(values: np.ndarray) -> bool:
    """Many different numbers are, unless they count classes: from 0 or 1, with no gap and none rare."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= FEW:
        return len(distinct) > max(2, len(values) / 2)
    counting = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all() and len(distinct) <= MAX_CLASSES
    return not (counting and counts.min() >= max(2, np.median(counts) / 5))


def looks_like_quantity(labels: Sequence[str]) -> bool:
    """The same for text. A few stray words do not make classes of it, but leading zeros do."""
    present = [cell for cell in forms.without_unit(labels)[1] if not cells.is_missing(cell)]
    values = {cell: _roughly(cell) for cell in set(present) if cells.is_number(cell)}
    found = np.array([values[cell] for cell in present if cell in values])
    codes = any(cell.startswith("0") and cell.isdigit() and len(cell) > 1 for cell in values)
    return len(found) > 0.9 * len(present) and not codes and is_quantity(found)


def _roughly(cell: str) -> float:
    """The value if it is plain. Otherwise a fraction that stands for the cell."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return int.from_bytes(cell.encode()[-6:]) + 0.5


def quantities(labels: Sequence[str], schema: Schema, place: cells.Place, advice: str = "") -> np.ndarray:
    """NaN where there is none. Money and percentages keep their figures, and lose their signs."""
    unit, bare = forms.without_unit(labels)
    separator = schema.separator or ","
    marks = {column.decimal for column in schema.columns} - {""}
    mark = cells.proven_mark(bare) or "." * forms.has_point(unit, separator)
    values = cells.numbers(bare, mark or cells.likely_mark(bare, separator, marks), place, advice)
    return cells.within_float32(values, place)
