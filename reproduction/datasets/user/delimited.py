"""The shape of a CSV file: its separator, title rows and header, and then its rows."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reproduction.datasets.user import limits
from reproduction.datasets.user.cells import Place, is_missing, is_number
from reproduction.datasets.user.opening import lines
from reproduction.datasets.user.schema import fold, title
from reproduction.datasets.user.wording import Note, counted, shown
from reproduction.errors import UserError

#: In order of preference, since a comma also occurs inside numbers and text.
SEPARATORS = "\t;|,"
#: Words that make a row a header although its other cells are numbers, such as years or wavelengths.
HEADINGS = frozenset({"id", "name", "label", "class", "target", "sample"})
TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum):?\s*", re.I)
SAMPLE_LINES = 200

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """The data starts after line ``skip``. A row has ``least`` cells or more, and none past the names."""

    path: Path
    separator: str
    skip: int
    names: tuple[str, ...]
    least: int

    def place(self, position: int, rows: np.ndarray, starts: np.ndarray) -> Place:
        column = title(self.names[position], position)
        return lambda at: f"{self.path}, row {rows[at] + 1} (line {starts[at]}), column {column}"


def records(path: Path, separator: str, skip: int = 0) -> Iterator[tuple[int, Row]]:
    """Each row that is not blank, with the line it starts on."""
    source, start = lines(path), skip + 1
    for _ in zip(range(skip), source, strict=False):
        pass
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield start, row
            start = skip + reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {start}: a quote is not closed or is followed by text, or a cell is too long "
            f"({error}). Write a quote inside a quoted cell twice."
        ) from None


def chunks(layout: Layout, most: int, values: Collection[str] = ()) -> Iterator[tuple[list[int], list[Row]]]:
    """The data, up to ``most`` rows at a time: their lines, and their cells, one for each name.

    A last row that alone starts with "Total" is refused, unless that is one of the expected ``values``.
    """
    width, size, start, first_total = len(layout.names), 0, 0, 0
    starts: list[int] = []
    rows: list[Row] = []
    for start, row in records(layout.path, layout.separator, layout.skip):
        if len(row) != width:
            if len(row) < layout.least or _extent(row) > width:
                raise UserError(
                    f"{layout.path}, line {start} has {counted(len(row), 'cell')}, but the table has "
                    f"{counted(layout.least, 'column')}. It starts with {shown(row[0])}. Complete or remove "
                    f"the row, and put quotes around any cell that holds {layout.separator!r}."
                )
            row = row[:width] + [""] * (width - len(row))
        if not first_total and TOTAL.fullmatch(row[0]) and row[0].strip() not in values:
            first_total = start
        starts.append(start)
        rows.append(row)
        size += len("".join(row)) + width
        if len(rows) >= most or size >= limits.BLOCK_CHARACTERS:
            yield starts, rows
            starts, rows, size = [], [], 0
    if 0 < first_total == start:
        raise UserError(f"{layout.path}, line {start} looks like a row of totals, not data. Remove it.")
    if rows:
        yield starts, rows


def find_layout(path: Path, note: Note, names: Collection[str], values: Collection[str] = ()) -> Layout:
    """The layout, from the first lines. ``names`` are expected in a header, and ``values`` in the data."""
    separator, ends, rows = sample(path, SEPARATORS + " ")
    length, extent = _shape(rows)
    limits.check_columns(path, extent)
    header = _header(rows, length, extent, {fold(name) for name in names}, values)
    if header is not None:
        first, found = header, _names(path, rows[header], extent)
        least = len(found)
        if any(map(is_number, found)):
            note(f"Read line {ends[header]} as the column names, although it holds numbers.")
    else:
        # With two columns, a lone word above them may be the header of one column with decimal commas.
        titles = (len(row) == 1 and not is_number(row[0]) and length > 2 for row in rows)
        first = next((at for at, is_title in enumerate(titles) if not is_title), 0)
        found, least = ("",) * length, extent
        note("Found no header, so the columns are numbered from 1.")
    if first:
        note(f"Skipped {counted(first, 'title row')} above the table, from {shown(''.join(rows[0]))}.")
    last = first - 1 if header is None else header
    return Layout(path, separator, ends[last] if last >= 0 else 0, found, least)


def sample(path: Path, separators: str) -> tuple[str, list[int], list[Row]]:
    """The separator that makes the best table of the first lines; each row's last line; and the rows."""
    head, size, count = [], 0, 0
    for line in lines(path):
        filled = bool(line.strip(SEPARATORS + " \r\n"))
        head.append(line if filled else "\n")
        size, count = size + len(line), count + filled
        if count >= SAMPLE_LINES or (count >= 12 and size > limits.BLOCK_CHARACTERS):
            break
    tables = {separator: _split(head, separator) for separator in separators}
    scores = {separator: _score(rows, separator) for separator, (_, rows) in tables.items()}
    best = max(SEPARATORS, key=scores.__getitem__)
    if not scores[best]:
        best = " " if scores.get(" ") else ","
    if not tables[best][1]:
        cause = f"starts with a cell of more than {csv.field_size_limit():,} characters"
        raise UserError(f"{path} {cause if size > csv.field_size_limit() else 'is empty'}.")
    return best, *tables[best]


def _split(head: list[str], separator: str) -> tuple[list[int], list[Row]]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    ends, rows = [], []
    try:
        for row in reader:
            if _extent(row):
                ends.append(reader.line_num)
                rows.append(row)
    except csv.Error:
        pass  # Either this is not the separator, or reading the rows reports the line.
    return ends, rows


def _extent(row: Row) -> int:
    """The number of cells up to the last that is filled."""
    return next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)


def _shape(rows: list[Row]) -> tuple[int, int]:
    """The usual number of cells in a row, and how many of them are in use."""
    counts = Counter(len(row) for row in rows[len(rows) // 2 :])
    length = max(counts, key=lambda length: (counts[length], length))
    return length, max(_extent(row) for row in rows if len(row) == length)


def _score(rows: list[Row], separator: str) -> int:
    """How many rows fit a table of several columns. Spaces separate only a table that has numbers."""
    if not rows or (separator == " " and not any(map(is_number, rows[-1]))):
        return 0
    length, extent = _shape(rows)
    return sum(_extent(row) <= extent <= len(row) for row in rows) if length > 1 else 0


def _header(
    rows: list[Row], length: int, extent: int, names: set[str], values: Collection[str]
) -> int | None:
    """Which row names the columns."""
    body = [row for row in rows[1:] or rows if len(row) == length][-20:]
    numeric = [at for at, cells in enumerate(zip(*body, strict=True)) if _mostly_numbers(cells)]

    def is_header(at: int) -> bool:
        row = [cell.strip() for cell in rows[at]]
        later = (other for other in rows[at + 1 :] if other != rows[at])
        recurs = any(a and a == b.strip() for other in later for a, b in zip(row, other, strict=False))
        above = [
            row[position] for position in numeric if position < len(row) and not is_missing(row[position])
        ]
        if not numeric:
            return not recurs and not any(cell in values for cell in row)
        if above and 2 * sum(map(is_number, above)) <= len(above):
            return True
        if HEADINGS.intersection(map(fold, row)) and not recurs:
            return True
        # pandas names unnamed columns 0, 1, 2 and so on.
        counting = len(above) > 1 and all(cell == str(number) for number, cell in enumerate(above[:-1]))
        fractions = any(re.search(r"\d[.,]\d", cell) for other in body for cell in other)
        named = counting and (above[-1] == str(len(above) - 1) or not is_number(above[-1]))
        return named and (fractions or not row[0] or len(above) >= 10)

    for at, row in enumerate(rows if names else ()):
        if 2 * _extent(row) > extent and names <= set(map(fold, row)):
            return at
    full = next((at for at, row in enumerate(rows) if _extent(row) == extent), 0)
    # A header above the first full row has too few names, or none for the last column.
    shorter = (at for at in reversed(range(full)) if 2 * _extent(rows[at]) >= extent)
    return next((at for at in (full, *shorter) if is_header(at)), None)


def _mostly_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)


def _names(path: Path, header: Row, extent: int) -> tuple[str, ...]:
    """The header's names. A column without one is called as pandas calls it."""
    cells = header[: max(extent, _extent(header))]
    names = tuple(cell.strip() or f"Unnamed: {at}" for at, cell in enumerate(cells))
    counts = Counter(map(fold, names))
    if twice := next((name for name in names if counts[fold(name)] > 1), None):
        raise UserError(f"{path} has more than one column called {shown(twice)}. Rename all but one.")
    return names
