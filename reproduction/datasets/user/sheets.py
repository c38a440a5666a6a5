"""Workbooks and Parquet files. pandas reads them, and they go on as CSV text, under the same rules."""

import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from reproduction.datasets.user import limits
from reproduction.datasets.user.matching import position_of
from reproduction.datasets.user.opening import Source
from reproduction.datasets.user.wording import Note, counted, listed, shown
from reproduction.errors import UserError
from reproduction.files import atomic

if TYPE_CHECKING:
    from pandas import DataFrame

DIMENSION = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"')
UNCALCULATED = re.compile(rb'<c r="\w+"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>|</c>)')


def _check_workbook(path: Path, note: Note) -> None:
    """A sheet is held in memory, up to its furthest cell."""
    with zipfile.ZipFile(path) as archive:
        limits.check_whole(path, size=sum(member.file_size for member in archive.infolist()))
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            if UNCALCULATED.search(head := archive.open(name).read(1 << 20)):
                note(f"{path} has formulas with no stored result, which count as empty. Open and save it.")
            if found := DIMENSION.search(head):
                columns = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(found[1])))
                limits.check_whole(path, values=columns * int(found[2]))


def _workbook(path: Path, wish: str | None, note: Note) -> tuple[str, "DataFrame"]:
    import pandas as pd  # Slow to import, and arrays do without it.

    if zipfile.is_zipfile(path):
        _check_workbook(path, note)
    with pd.ExcelFile(path, engine="calamine") as book:
        names = list(map(str, book.sheet_names))
        offer = f"Name one with --sheet: {listed([*map(shown, names)], 40)}."
        if wish is not None:
            if (at := position_of(wish, names)) is None:
                at = position_of(wish, [str(number) for number, _ in enumerate(names, 1)])
            if at is None:
                raise UserError(f"{path} has no sheet {shown(wish)}. {offer}")
            names = [names[at]]
        else:
            hidden = {one.name for one in book.book.sheets_metadata if one.visible != one.visible.Visible}
            names = [name for name in names if name not in hidden] or names
        sheets = book.parse(names, header=None, dtype=object, na_filter=False)
        if len(filled := [name for name in names if sheets[name].size]) > 1:
            raise UserError(f"{path} has {counted(len(filled), 'sheet')} with data. {offer}")
        frame = sheets[name := (filled or names)[0]]
        # A cell that is merged downwards holds for each of its rows. One merged across is a heading.
        for (top, left), (bottom, right) in book.book.get_sheet_by_name(name).merged_cell_ranges or ():
            if left == right and top < len(frame) and left < frame.shape[1]:
                frame.iloc[top : bottom + 1, left] = frame.iloc[top, left]
    frame = frame.loc[:, (frame != "").any()]
    # With no break in a cell, a line of the text is a row of the sheet.
    return f"{path}, sheet {shown(name)}", frame.replace(r"[\r\n]+", " ", regex=True)


def _parquet(path: Path) -> "DataFrame":
    import pandas as pd
    from pyarrow import parquet

    about = parquet.read_metadata(path)
    limits.check_whole(path, rows=about.num_rows, values=about.num_rows * about.num_columns)
    frame = pd.read_parquet(path)
    if any(frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    # Whole numbers with gaps are labels such as 1, not 1.0.
    return frame.convert_dtypes(convert_string=False)


@contextmanager
def as_text(source: Source, note: Note) -> Iterator[Source]:
    """The same source with a CSV copy to read, if it needs one."""
    path, name = source.path, source.name
    if source.kind not in ("workbook", "parquet"):
        yield source
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            name, frame = (
                _workbook(path, source.sheet, note) if source.kind == "workbook" else (name, _parquet(path))
            )
    except (UserError, MemoryError):
        raise
    except Exception as error:  # Each engine has errors of its own.
        what = "an Excel workbook" if source.kind == "workbook" else "a Parquet file"
        raise UserError(f"{path} is damaged, locked or not {what}: {shown(str(error))}.") from None
    with tempfile.TemporaryDirectory() as folder:
        with atomic(copy := Path(folder, "table.csv")) as scratch:
            frame.to_csv(scratch, header=source.kind == "parquet", index=False)
        del frame
        yield replace(source, path=copy, name=name, encoding="utf-8")
