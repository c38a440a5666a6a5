"""Reading back the JSON files of the tables."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reproduction.errors import UserError
from reproduction.report.cells import Cell
from reproduction.report.tables import FORMAT_VERSION

#: The folders of tables, below ``--out``.
FOLDERS = ("sui2017", "lipreading", "amaral2013", "search")
#: Where the committed results keep runs at the quick budget.
QUICK = "quick"
MAX_BYTES = 100_000_000


@dataclass(frozen=True)
class Stored:
    path: Path
    dataset: str
    budget: str | None
    provenance: dict[str, Any]
    cells: list[Cell]
    details: dict[str, Any]

    def cell(self, row: str, column: str | None = None, track: str = "paper") -> Cell | None:
        """The first such cell that has a value."""
        found = (c for c in self.cells if (c.row, c.track) == (row, track) and column in (None, c.column))
        return next((cell for cell in found if cell.value is not None), None)


def _checked(cell: Cell) -> Cell:
    numbers = [
        *cell.runs,
        *([] if cell.low is None and cell.high is None else [cell.value, cell.low, cell.high]),
    ]
    words = (cell.row, cell.column, cell.track, cell.verdict)
    if not all(isinstance(n, int | float) for n in numbers) or not all(isinstance(w, str) for w in words):
        raise ValueError(f"the cell of {cell.row}, {cell.column} is malformed")
    return cell


def read(path: Path) -> Stored:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES:,} bytes")
        document = json.loads(path.read_bytes())
        if document["format_version"] > FORMAT_VERSION:
            raise ValueError(f"its format version is above {FORMAT_VERSION}")
        cells = [_checked(Cell(**cell)) for cell in document["cells"]]
        provenance, details = dict(document["provenance"]), dict(document["details"])
        return Stored(path, document["dataset"], document["budget"], provenance, cells, details)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{path} is not a table that this program can read: {cause}.") from None


def tables_in(folder: Path) -> dict[str, Stored]:
    """The tables of one run, by names such as ``sui2017/table2``."""
    paths = (path for part in FOLDERS for path in sorted((folder / part).glob("[!.]*.json")))
    return {f"{path.parent.name}/{path.stem}": read(path) for path in paths}


def versions_in(folder: Path) -> dict[str, list[Stored]]:
    """Each table of ``folder``, and then that of its subfolder of quick runs. No table at all is an error."""
    versions: dict[str, list[Stored]] = {}
    for name, table in [*tables_in(folder).items(), *tables_in(folder / QUICK).items()]:
        versions.setdefault(name, []).append(table)
    if not versions:
        raise UserError(f"{folder} holds no table in {', '.join(FOLDERS)}. Name the --out of a run.")
    return versions
