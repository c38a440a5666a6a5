"""A data frame, read by the rules of a file's table. Columns of numbers skip the way through text."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reproduction.datasets.user import later, limits, matching, tables
from reproduction.datasets.user.cells import JOINT, is_missing, is_number
from reproduction.datasets.user.delimited import Layout
from reproduction.datasets.user.opening import Source
from reproduction.datasets.user.schema import Column, Schema
from reproduction.datasets.user.wording import Note, listed, shown
from reproduction.errors import UserError

SOURCE = Source(Path(), "X", "frame", "utf-8")


def _numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _named(frame: pd.DataFrame) -> bool:
    return all(isinstance(name, str) and name.strip() for name in frame.columns)


def as_table(X: Any) -> pd.DataFrame | None:
    """``X`` as a frame, if it has named columns or holds words or dates. A matrix of numbers gives None."""
    if isinstance(X, list) or getattr(X, "dtype", np.dtype(float)).kind in "OU":
        if (array := np.asarray(X, object)).ndim != 2:
            return None
        X = pd.DataFrame(array)
    if not isinstance(X, pd.DataFrame) or not X.size:
        return None
    X = X.infer_objects()
    others = (column for _, column in X.items() if column.dtype.kind not in "iufbc")
    cells = (cell for column in others for cell in column.tolist())
    words = (
        isinstance(cell, pd.Timestamp)
        or (isinstance(cell, str) and not (is_number(cell) or is_missing(cell)))
        for cell in cells
    )
    return X if _named(X) or any(words) else None


def _layout(frame: pd.DataFrame) -> Layout:
    names = pd.Index([name.strip() for name in frame.columns] if _named(frame) else [""] * frame.shape[1])
    if twice := [shown(name) for name in names[names.duplicated()].unique() if name]:
        raise UserError(f"X has several columns called {listed(twice)}. Give each its own name.")
    return Layout(SOURCE, ",", 0, tuple(names), len(names))


def _words(column: pd.Series) -> list[str]:
    """As a file would have them: a whole number has no point, and a missing value is empty."""
    codes, distinct = pd.factorize(
        column.astype(object).map(lambda cell: cell if np.ndim(cell) == 0 else str(cell))
    )
    words = [
        str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell) for cell in distinct
    ]
    return np.array([*(word.replace(JOINT, " ") for word in words), ""], object)[codes].tolist()


def _numbers(column: pd.Series) -> np.ndarray:
    return column.to_numpy(float, na_value=np.nan)


def read_training(frame: pd.DataFrame, note: Note) -> tuple[np.ndarray, Schema]:
    layout, rows = _layout(frame), np.arange(len(frame))
    table = {at: column for at, (_, column) in enumerate(frame.items())}
    text = {at: JOINT.join(_words(column)) for at, column in table.items() if not _numeric(column)}
    numbers = {at: _numbers(column) for at, column in table.items() if _numeric(column)}
    columns = [Column(name, "number") for name in layout.names]
    return tables.coded(layout, columns, text, numbers, rows, rows, note)


def _is_coded(layout: Layout, schema: Schema) -> bool:
    """Whether it already is the matrix, with each column of numbers under its name and in its place."""
    sources = [schema.columns[at] for at in schema.sources]
    if len(layout.names) != schema.width or all(column.role == "number" for column in sources):
        return False
    pairs = zip(layout.names, sources, strict=True)
    return all((name == column.name) == (column.role == "number") for name, column in pairs)


def read_later(frame: pd.DataFrame, schema: Schema, note: Note) -> np.ndarray:
    """The rows, coded as in training. Columns are matched by name if both sides have names."""
    layout = _layout(frame)
    if _is_coded(layout, schema) and all(kind.kind in "iufb" for kind in frame.dtypes):
        return frame.to_numpy(schema.precision, na_value=np.nan)
    if schema.named and any(layout.names):
        found = matching.by_name(SOURCE, schema, layout.names)
    else:
        found = matching.by_position(SOURCE, schema, [frame.shape[1]], note)
    found = {at: found[at] for at in schema.used}

    def blocks() -> Iterator[pd.DataFrame]:
        for start in range(0, len(frame), size := limits.block_rows(schema.width)):
            block, table = frame.iloc[start : start + size], {}
            for at, there in found.items():
                column = block.iloc[:, there]
                plain = _numeric(column) and schema.columns[at].role == "number"
                table[there] = _numbers(column) if plain else pd.Series(_words(column), dtype=object)
            yield pd.DataFrame(table)

    def rare_note(text: str) -> None:
        """A program has gaps in every batch. Only a column that is all gaps is worth a warning."""
        if not text.startswith("Filled") or (
            len(frame) > 1 and frame.iloc[:, [*found.values()]].isna().all().any()
        ):
            note(text)

    coded = later.coded(
        layout, replace(schema, separator=schema.separator or ","), found, blocks(), rare_note
    )
    return np.concatenate([block.X for block in coded])
