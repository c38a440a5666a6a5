"""A table as CSV, Markdown and JSON, and that JSON read back."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from reproduction.files import write_text
from reproduction.report.cells import Cell
from reproduction.running.codec import as_json, decode
from reproduction.running.provenance import UNSTATED_READING, Provenance

FORMAT_VERSION = 2
TRACKS = ("paper", "improved")
Grid = list[list[str]]
Rows = list[Sequence[str | Cell]]
T = TypeVar("T")


def printed(paper: str, number: int) -> Grid:
    """A table as its paper prints it, header first."""
    text = (files("paper_tables") / paper / f"table{number}.csv").read_text(encoding="utf-8")
    return list(csv.reader(text.splitlines()))


def as_texts(rows: Rows, form: Callable[[Cell], str]) -> Grid:
    return [[form(one) if isinstance(one, Cell) else one for one in row] for row in rows]


def cells_in(rows: Rows) -> list[Cell]:
    return [one for row in rows for one in row if isinstance(one, Cell)]


def markdown_table(grid: Sequence[Sequence[str]]) -> str:
    """Padded, so that it reads as well in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    rows = [grid[0], ["-" * width for width in widths], *grid[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def plain(text: str) -> str:
    """A user's text, such as a folder's name, escaped so that Markdown shows it as it is."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|&!" else c for c in " ".join(text.split()))


def _as_text(value: str) -> str:
    """A leading quote keeps a spreadsheet from running a user's text as a formula."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) and value != "-" else value


@dataclass(frozen=True)
class Table:
    """``grid`` is the CSV, ``paragraphs`` the Markdown, and the rest the JSON."""

    dataset: str
    budget: str | None
    grid: Grid
    paragraphs: list[str]
    cells: list[Cell]
    details: Mapping[str, object] = field(default_factory=dict)
    substitute: bool = False

    @property
    def markdown(self) -> str:
        return "\n\n".join(self.paragraphs) + "\n"

    @property
    def csv(self) -> str:
        sheet = io.StringIO()
        csv.writer(sheet, lineterminator="\n").writerows(map(_as_text, row) for row in self.grid)
        return sheet.getvalue()

    def write(self, stem: Path, provenance: Provenance) -> None:
        """Write ``stem`` with each of the three suffixes."""
        head = {"dataset": self.dataset, "budget": self.budget, "substitute": self.substitute}
        body = {"provenance": provenance, "cells": list(map(asdict, self.cells)), "details": self.details}
        document = as_json({"format_version": FORMAT_VERSION, **head, **body})
        whole = json.dumps(document, indent=1, ensure_ascii=False) + "\n"
        for suffix, text in ((".json", whole), (".md", self.markdown), (".csv", self.csv)):
            write_text(stem.with_suffix(suffix), text)


@dataclass(frozen=True)
class Stored:
    """A table's JSON file."""

    path: Path
    dataset: str
    budget: str | None
    substitute: bool
    provenance: Provenance
    cells: list[Cell]
    details: dict[str, Any]

    def __post_init__(self) -> None:
        for cell in self.cells:
            if (cell.low, cell.high) != (None, None) and not isinstance(cell.value, int | float):
                raise ValueError(f"the cell of {cell.row}, {cell.column} is malformed")

    @property
    def reading(self) -> str:
        return self.provenance.reading.name if self.provenance.reading else UNSTATED_READING

    @property
    def figures(self) -> dict[str, Cell]:
        """The cells that have a value, by id."""
        return {cell.id: cell for cell in self.cells if cell.value is not None}

    def detail(self, name: str, kind: type[T]) -> T:
        return decode(kind, self.details[name])


#: The versions of each table of a run, by names such as ``sui2017/table2``.
Tables = Mapping[str, Sequence[Stored]]
