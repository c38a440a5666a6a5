"""From text to numbers: missing values, decimal marks and thousands separators."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from reproduction.datasets.user.wording import shown
from reproduction.errors import UserError

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?", "-", "–", "—", "."})
_AS_NAN = {spelling: "nan" for word in MISSING for spelling in (word, word.upper())}
#: Joins the cells of a column, so that one search serves them all. No text file holds it.
JOINT = "\0"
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


def proven_mark(cells: Sequence[str]) -> str:
    """The decimal mark that some cell can only be read with, as 0,5 or 1.25 but not 1,234. Empty if none."""
    text = JOINT.join(["", *cells, ""])
    marks = ",." if "," in text else ".," if "." in text else ""
    return next((mark for mark in marks if _PROOF[mark].search(text)), "")


def quick(cells: Sequence[str], mark: str) -> np.ndarray | None:
    """The values of a column of plainly written numbers; None for any other."""
    text = JOINT.join(cells)
    if "_" in text or _OTHER[mark] in text:
        return None
    if mark == ",":
        cells = text.replace(",", ".").split(JOINT)
    with suppress(ValueError):
        return np.fromiter(map(float, cells), np.float64)
    with suppress(ValueError):
        return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), np.float64)
    return None


def numbers(cells: Sequence[str], mark: str, place: Place, advice: str = "") -> np.ndarray:
    """The values of a column as float64, with NaN for a missing one. An empty ``mark`` is an unknown one."""
    if not mark:
        text = JOINT.join(cells)
        for at, cell in enumerate(cells if "." in text or "," in text else ()):
            if ("." in cell or "," in cell) and is_number(cell):
                raise UserError(
                    f"{place(at)}: {shown(cell)} could have a decimal mark or a thousands separator. Save "
                    "the file with commas between cells, decimal points and no thousands separators."
                )
        mark = "."
    values = quick(cells, mark)
    if values is not None:
        return values
    known = {}
    for cell in dict.fromkeys(cells):
        if is_missing(cell):
            known[cell] = np.nan
        elif _NUMBER[mark].fullmatch(cell) or _INFINITY.fullmatch(cell):
            known[cell] = float(cell.strip().translate(_PLAIN[mark]))
        elif is_number(cell):
            raise UserError(
                f"{place(cells.index(cell))}: the column mixes decimal points and decimal commas, as in "
                f"{shown(cell)}. Use one of them."
            )
        else:
            raise UserError(
                f"{place(cells.index(cell))}: {shown(cell)} is not a number, in a column of numbers. "
                f"Correct or empty the cell{advice}."
            )
    return np.array([known[cell] for cell in cells])


def likely_mark(cells: Sequence[str], separator: str, evidence: set[str]) -> str:
    """The mark for a column that proves none, from those seen elsewhere. Empty where it would be a guess."""
    if len(evidence) == 1:
        return next(iter(evidence))
    return "" if evidence or separator == ";" or "," in JOINT.join(cells) else "."


def as_float32(values: np.ndarray, place: Place) -> np.ndarray:
    """``values`` in float32, which must hold them. ``place`` takes a position in the flattened array."""
    with np.errstate(over="ignore"):
        result = values.astype(np.float32)
    if (infinite := np.isinf(result)).any():
        at = int(infinite.argmax())
        raise UserError(f"{place(at)}: {values.flat[at]} is infinite, or beyond float32's 3.4e38.")
    return result
