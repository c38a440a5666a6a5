"""Numbers in other forms: booleans, money and percentages. Each becomes the text of a plain number."""

import re
from collections.abc import Collection, Sequence

from reproduction.datasets.user.cells import UNITS, is_missing, is_number

#: True and false, as people, databases and spreadsheets in several languages write them.
_PAIRS = (
    "1/0 1.0/0.0 1,0/0,0 true/false yes/no on/off t/f y/n wahr/falsch vrai/faux verdadero/falso vero/falso "
    "verdadeiro/falso waar/onwaar истина/ложь"
)
TRUTHS = {word: digit for pair in _PAIRS.split() for word, digit in zip(pair.split("/"), "10", strict=True)}
UNIT = re.compile(rf"[A-Z]{{0,2}}[{UNITS}]")
_BRACKETED = re.compile(r"\((.*)\)")


def truth(cell: str) -> str | None:
    """Either 1 or 0, if the cell is a boolean."""
    return TRUTHS.get(cell.strip().lower())


def are_booleans(cells: Collection[str]) -> bool:
    """Whether all are, and some in words. Letters count only as a pair, since F, N and T are also codes."""
    words = {cell.strip().lower() for cell in cells}
    if not words <= TRUTHS.keys() or all(map(is_number, words)):
        return False
    letters, both = words & set("tfyn"), len({TRUTHS[word] for word in words}) == 2
    return not letters or (both and (letters <= set("tf") or letters <= set("yn")))


def as_digits(cells: Sequence[str]) -> list[str]:
    """Booleans as 1 and 0, and any other cell as it is."""
    digits = {cell: truth(cell) or cell for cell in set(cells)}
    return [digits[cell] for cell in cells]


def without_unit(cells: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The currency or % that every filled cell has, and the bare numbers. With none, the cells."""
    if not (found := UNIT.search(next((cell for cell in cells if not is_missing(cell)), ""))):
        return "", cells
    unit, bare = found[0], {}
    pattern = re.compile(rf"([-+−(]?)\s*{re.escape(unit)}(.*)|(.*?){re.escape(unit)}(\)?)")
    for cell in set(cells):
        if is_missing(cell):
            bare[cell] = cell
            continue
        match = pattern.fullmatch(cell.strip())
        text = "".join(part.strip() for part in match.groups("")) if match else ""
        # An accountant's format has brackets for a minus, and a dash for zero.
        bare[cell] = "0" if text == "-" else _BRACKETED.sub(r"-\1", text)
        if not is_number(bare[cell]):
            return "", cells
    return unit, [bare[cell] for cell in cells]


def has_point(unit: str, separator: str) -> bool:
    """Whether the unit shows that $1,234 has a decimal point, and so a comma between thousands."""
    return unit in ("$", "US$", "£", "¥", "₹") and separator != ";"
