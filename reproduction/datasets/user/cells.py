"""From text to numbers: missing values, decimal marks and thousands separators."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from reproduction.datasets.user.wording import shown
from reproduction.errors import UserError

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", "–", "—", "."})
_AS_NAN = {spelling: "nan" for word in MISSING for spelling in (word, word.upper())}
#: Joins the cells of a column, so that one search serves them all. No text file holds it.
JOINT = "\0"
#: The signs of money and of a percentage.
UNITS = "$€£¥₹₩₽₺₪%"
_GAPS = " \u00a0\u2009\u202f'’"

#: Names the cell at a position in its column, for an error message.
Place = Callable[[int], str]


def _pattern(mark: str, thousands: str) -> str:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{thousands}{_GAPS}]\d{{3}})+|\d+)"
    return rf"\s*[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?\s*"


_OTHER = {".": ",", ",": "."}
_NUMBER = {mark: re.compile(_pattern(mark, other)) for mark, other in _OTHER.items()}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(other + _GAPS))
    for mark, other in _OTHER.items()
}
_PROOF = {
    mark: re.compile(rf"\0(?!{_NUMBER[other].pattern}\0){_NUMBER[mark].pattern}\0")
    for mark, other in _OTHER.items()
}
_INFINITY = re.compile(r"\s*[-+]?inf(?:inity)?\s*", re.I)


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (*_NUMBER.values(), _INFINITY))


def has_mark(text: str) -> bool:
    return "." in text or "," in text


def proven_mark(cells: Sequence[str] | np.ndarray) -> str:
    """The decimal mark that some cell can only be read with, as 0,5 or 1.25 but not 1,234. Empty if none.

    The cells may come joined by ``JOINT``.
    """
    if isinstance(cells, np.ndarray):  # Parsed already. Only a point or a missing value makes floats.
        floats = cells.dtype.kind == "f" and (not np.isnan(cells).any() or (np.floor(cells) < cells).any())
        return "." if floats else ""
    text = JOINT.join(["", *cells, ""])
    marks = ",." if "," in text else ".," if "." in text else ""
    return next((mark for mark in marks if _PROOF[mark].search(text)), "")


def quick(cells: Sequence[str], mark: str) -> np.ndarray | None:
    """The values of a column of plainly written numbers; None for any other."""
    text = JOINT.join(cells)
    if "_" in text or _OTHER[mark] in text:
        return None
    text = text.replace(",", ".")
    if text.strip():
        with suppress(ValueError):
            return np.loadtxt([text], delimiter=JOINT, comments=None, ndmin=1)
    cells = text.split(JOINT)
    with suppress(ValueError):
        return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), np.float64)
    return None


def numbers(cells: Sequence[str], mark: str, place: Place, advice: str = "") -> np.ndarray:
    """The values of a column as float64, with NaN for a missing one. An empty ``mark`` is an unknown one."""

    def value(cell: str) -> float:
        if is_missing(cell):
            return np.nan
        if not is_number(cell) and is_number(cell.strip(f"{UNITS} ")):
            fault = f"is not a number unless its whole column has that unit. Make the cells alike{advice}"
        elif not is_number(cell):
            fault = f"is not a number, in a column of numbers. Correct or empty the cell{advice}"
        elif not has_mark(cell) or (mark and _NUMBER[mark].fullmatch(cell)):
            return float(cell.strip().translate(_PLAIN[mark or "."]))
        elif mark:
            fault = "shows that the column mixes decimal points and decimal commas. Use one of them"
        else:
            fault = (
                "could have a decimal mark or a thousands separator. Save the file with commas between "
                "cells, decimal points and no thousands separators"
            )
        raise UserError(f"{place(cells.index(cell))}: {shown(cell)} {fault}.")

    if (mark or "." not in JOINT.join(cells)) and (values := quick(cells, mark or ".")) is not None:
        return values
    return np.array(list(map(cache(value), cells)))


def likely_mark(cells: Sequence[str], separator: str, evidence: set[str]) -> str:
    """The mark for a column that proves none, from those seen elsewhere. Empty where it would be a guess."""
    if len(evidence) == 1:
        return next(iter(evidence))
    return "" if evidence or separator == ";" or "," in JOINT.join(cells) else "."


def within_float32(values: np.ndarray, place: Place) -> np.ndarray:
    """``values``, unless one is beyond float32's range. ``place`` takes a position in the flattened array."""
    with np.errstate(over="ignore"):
        infinite = values.dtype.kind == "f" and np.isinf(values.astype(np.float32, copy=False))
    if np.any(infinite):
        at = int(np.argmax(infinite))
        raise UserError(f"{place(at)}: {values.flat[at]} is infinite, or beyond float32's 3.4e38.")
    return values
