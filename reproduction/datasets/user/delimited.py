"""CSV text as DataFrames. The layout is found from the first lines, and pandas parses the rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice, tee
from typing import TYPE_CHECKING, NamedTuple

from reproduction.datasets.user import limits
from reproduction.datasets.user.cells import is_missing, is_number
from reproduction.datasets.user.opening import Source, batches, lines
from reproduction.datasets.user.schema import fold
from reproduction.datasets.user.wording import Note, counted, shown
from reproduction.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame

#: In order of preference, since a comma also occurs inside numbers and text.
SEPARATORS = "\t;|,"
#: Words that make a row a header although its other cells are numbers, such as years or wavelengths.
HEADINGS = frozenset({"id", "name", "label", "class", "target", "sample"})
TOTAL = re.compile(r"\s*(?:(?:grand )?totals?|sum):?\s*", re.I)
MAX_CELL = csv.field_size_limit()
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000
#: The missing numbers that pandas is told of. Any other makes its column text.
USUAL_GAPS = ("", "NA", "N/A", "NaN", "nan", "null", "NULL", "?")

Row = list[str]


class Layout(NamedTuple):
    """The data starts after line ``skip``. A row has ``least`` cells or more, and none past the names."""

    source: Source
    separator: str
    skip: int
    names: tuple[str, ...]
    least: int


def frames(
    layout: Layout, most: int, wanted: Mapping[int, bool], note: Note, values: Collection[str] | None = ()
) -> Iterator["DataFrame"]:
    """The ``wanted`` columns, up to ``most`` rows at a time, indexed by line and by position.

    A column holds text, unless it is wanted as numbers (True) and can only be read as plain numbers.
    A last row that alone starts with "Total" is refused, unless ``values`` has that word or is None.
    """
    import pandas as pd  # Slow to import, and no other format needs it.

    positions, numeric, gappy = range(len(layout.names)), {at for at in wanted if wanted[at]}, set[int]()
    header = layout.separator.join(map(str, positions))  # Sets the width, whatever separators end the rows.
    commas = layout.separator == ";"  # Beside decimal commas, 1.234 may be a whole number.
    for batch in batches(_rows(layout, values, note), min(most, limits.block_rows(len(positions)))):
        while True:
            frame = pd.read_csv(
                io.BytesIO("\n".join([header, *batch.values()]).encode()),
                sep=layout.separator,
                skipinitialspace=True,
                index_col=False,
                usecols=list(wanted),
                dtype=None if numeric else object,
                converters=dict.fromkeys(wanted.keys() - numeric, str) if numeric else None,
                na_values=dict.fromkeys(gappy, USUAL_GAPS),
                keep_default_na=False,
                low_memory=False,
            )
            frame.index, frame.columns = list(batch), sorted(wanted)
            kinds = {at: dtype.kind for at, dtype in frame.dtypes.items()}
            words = (str(cell) for at in numeric if kinds[at] == "O" for cell in frame[at].tolist())
            commas = commas or any("," in word for word in words)
            if not (odd := {at for at in numeric if kinds[at] not in ("iu" if commas else "iuf")}):
                break
            # Looking for missing values slows pandas down, so it is the second try, and text the third.
            numeric, gappy = numeric - (odd & gappy), gappy ^ odd
        yield frame


def _rows(layout: Layout, values: Collection[str] | None, note: Note) -> Iterator[tuple[int, str]]:
    """The line and text of each row that is not blank. pandas would silently mend what is refused here."""
    source, separator, skip, names, least = layout
    numbered = _without_footnotes(layout, islice(enumerate(lines(source), 1), skip, None), note)
    simply_quoted = re.compile(f'"([^"{separator}]*)"(?=[{separator}]|$)')
    last = first_total = 0
    for start, line in numbered:
        # Counting separators is enough for most rows. Splitting one into cells costs as much as parsing it.
        text = line.rstrip("\r\n")
        bare = simply_quoted.sub(r"\1", text, count=10) if '"' in text else text
        first, length = bare.partition(separator)[0], bare.count(separator) + 1
        fits = least <= length <= len(names) + len(text) - len(text.rstrip(separator))
        if not fits or not first.strip() or '"' in bare or separator == " " or len(text) > MAX_CELL:
            text, row = _record(layout, start, chain([line], (more for _, more in numbered)))
            if not (extent := _extent(row)) and source.kind != "parquet":
                continue
            if len(row) < least or extent > len(names):
                raise UserError(
                    f"{source}, line {start} has {counted(len(row), 'cell')}, but the table has "
                    f"{counted(least, 'column')}. It starts with {shown(row[0])}. Complete or remove "
                    f"the row, and put quotes around any cell that holds {separator!r}."
                )
            first = row[0]
        if not first_total and values is not None and TOTAL.fullmatch(first) and first.strip() not in values:
            first_total = start
        last = start
        yield start, text
    if not last:
        raise UserError(f"{source} has a header but no rows of data.")
    if first_total == last:
        raise UserError(f"{source}, line {last} looks like a row of totals, not data. Remove it.")


def _without_footnotes(
    layout: Layout, numbered: Iterator[tuple[int, str]], note: Note
) -> Iterator[tuple[int, str]]:
    """The lines up to any last ones that have some words in their first cell and no other."""
    ends, held = re.escape(layout.separator), list[tuple[int, str]]()
    lone = re.compile(rf'(?:"[^"]* [^"]*"|[^"{ends} ]+ [^"{ends}]*[^\W\d_][^"{ends}]*)?[{ends}\s]*')
    if len(layout.names) < 3 or layout.separator == " " or layout.source.kind == "parquet":
        yield from numbered
    for number, line in numbered:
        if len(line) < 1000 and len(held) < SAMPLE_LINES and lone.fullmatch(line):
            held.append((number, line))
        else:
            yield from (*held, (number, line))
            held = []
    if texts := [text for _, line in held if (text := line.strip(f'{layout.separator}" \r\n'))]:
        note(f"Skipped {counted(len(texts), 'footnote')} below the table, from {shown(texts[0])}.")


def _record(layout: Layout, start: int, rest: Iterator[str]) -> tuple[str, Row]:
    """The text and the cells of the next row, which quotes may spread over several lines."""
    rest, taken = tee(rest)
    reader = csv.reader(rest, delimiter=layout.separator, skipinitialspace=True, strict=True)
    try:
        row = next(reader)
    except csv.Error as error:
        raise UserError(
            f"{layout.source}, line {start}: a quote is not closed or is followed by text, or a cell is too "
            f"long ({error}). Write a quote inside a quoted cell twice."
        ) from None
    return "".join(islice(taken, reader.line_num)).rstrip("\r\n"), row


def find_layout(source: Source, note: Note, names: Collection[str], values: Collection[str] = ()) -> Layout:
    """The layout, from the first lines. ``names`` are expected in a header, and ``values`` in the data."""
    if source.kind == "parquet":
        reader = csv.reader(lines(source))
        found = _names(source, row := next(reader, []), len(row))
        return Layout(source, ",", reader.line_num, found, len(found))
    separator, ends, rows = sample(source, SEPARATORS + " ")
    length, extent = _shape(rows)
    limits.check_columns(source, extent)
    header = _header(rows, length, extent, {fold(name) for name in names}, values)
    if header is not None:
        first, found = header, _names(source, rows[header], extent)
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
        top = " ".join(filter(None, rows[0]))
        note(f"Skipped {counted(first, 'title row')} above the table, from {shown(top)}.")
    last = first - 1 if header is None else header
    return Layout(source, separator, ends[last] if last >= 0 else 0, found, least)


def sample(source: Source, separators: str) -> tuple[str, list[int], list[Row]]:
    """The separator that makes the best table of the first lines; each row's last line; and the rows."""
    head, size, count = [], 0, 0
    for line in lines(source):
        filled = bool(line.strip(SEPARATORS + " \r\n"))
        head.append(line if filled else "\n")
        size, count = size + len(line), count + filled
        if count >= SAMPLE_LINES or (count >= 12 and size > SAMPLE_CHARACTERS):
            break
    tables = {separator: _split(head, separator) for separator in separators}
    scores = {separator: _score(rows, separator) for separator, (_, rows) in tables.items()}
    best = max(SEPARATORS, key=scores.__getitem__)
    if source.kind != "csv":
        best = ","
    elif not scores[best]:
        best = " " if scores.get(" ") else ","
    if not tables[best][1]:
        cause = f"starts with a cell of more than {MAX_CELL:,} characters" if size > MAX_CELL else "is empty"
        raise UserError(f"{source} {cause}.")
    return best, *tables[best]


def _split(head: list[str], separator: str) -> tuple[list[int], list[Row]]:
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    ends, rows = [], []
    with suppress(csv.Error):  # Either this is not the separator, or reading the rows reports the line.
        for row in reader:
            if _extent(row):
                ends.append(reader.line_num)
                rows.append(row)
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


def _names(source: Source, header: Row, extent: int) -> tuple[str, ...]:
    """The header's names. A column without one is called as pandas calls it."""
    cells = header[: max(extent, _extent(header))]
    names = tuple(cell.strip() or f"Unnamed: {at}" for at, cell in enumerate(cells))
    if twice := next((name for name, count in Counter(names).items() if count > 1), None):
        raise UserError(f"{source} has more than one column called {shown(twice)}. Rename all but one.")
    return names
