"""A table as CSV, Markdown and JSON."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any

from reproduction.files import write_text
from reproduction.report.cells import Cell

FORMAT_VERSION = 1
Grid = list[list[str]]


def printed(paper: str, number: int) -> Grid:
    """A table as its paper prints it, header first."""
    text = (files("paper_tables") / paper / f"table{number}.csv").read_text(encoding="utf-8")
    return list(csv.reader(text.splitlines()))


def markdown_table(grid: Sequence[Sequence[str]]) -> str:
    """Padded, so that it reads as well in a terminal."""
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    rows = [grid[0], ["-" * width for width in widths], *grid[1:]]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def plain(text: str) -> str:
    """A user's text, such as a folder's name, escaped so that Markdown shows it as it is."""
    return "".join(f"\\{c}" if c in "\\`*_[]<>|&!" else c for c in " ".join(text.split()))


def as_json(value: Any) -> Any:
    """``value`` with lists for arrays, and None for the NaN and infinities that JSON lacks."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()), parse_constant=lambda _: None)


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
    details: Mapping[str, Any] = field(default_factory=dict)

    @property
    def markdown(self) -> str:
        return "\n\n".join(self.paragraphs) + "\n"

    def write(self, stem: Path, provenance: Mapping[str, Any]) -> None:
        """Write ``stem`` with each of the three suffixes."""
        sheet = io.StringIO()
        csv.writer(sheet, lineterminator="\n").writerows(map(_as_text, row) for row in self.grid)
        document = {
            "format_version": FORMAT_VERSION,
            "dataset": self.dataset,
            "budget": self.budget,
            "provenance": provenance,
            "cells": [asdict(cell) for cell in self.cells],
            "details": self.details,
        }
        as_json = json.dumps(document, indent=1, allow_nan=False, ensure_ascii=False) + "\n"
        for suffix, text in ((".json", as_json), (".md", self.markdown), (".csv", sheet.getvalue())):
            write_text(stem.with_suffix(suffix), text)
