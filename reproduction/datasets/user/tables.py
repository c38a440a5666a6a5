"""CSV files: the cells of a table as a matrix, for training and later."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reproduction.datasets.user import limits, matching, roles
from reproduction.datasets.user.cells import (
    JOINT,
    as_float32,
    is_number,
    likely_mark,
    numbers,
    proven_mark,
    quick,
)
from reproduction.datasets.user.delimited import Layout, chunks, find_layout
from reproduction.datasets.user.labels import labelled, read_labels, texts
from reproduction.datasets.user.opening import check_text_size
from reproduction.datasets.user.schema import (
    Block,
    Column,
    Request,
    Schema,
    Training,
    fold,
    note_left_out,
    title,
)
from reproduction.datasets.user.wording import Note, counted, listed, shown
from reproduction.errors import UserError


def read_training(path: Path, request: Request) -> Training:
    note = request.note
    wishes = [wish for wish in (request.target, request.groups, *request.ignore) if wish]
    layout = find_layout(path, note, [wish for wish in wishes if not is_number(wish)])
    chosen = matching.requested(path, layout.names, request)
    starts, joined = _load(layout)
    given = {role: texts(path, joined[at].split(JOINT)) for at, role in chosen.items() if role != "skipped"}
    y = read_labels(request.labels, len(starts), note) if request.labels else given.get("target")
    kept, y, groups = labelled(path, len(starts), y, given.get("groups"), note)

    columns, parts = _columns(layout, joined, chosen, kept, starts[kept], note)
    target = next((column.name or None for column in columns if column.role == "target"), None)
    schema = Schema(tuple(columns), target, layout.separator)
    _note_numbers(schema, joined, note)
    limits.check_columns(path, schema.width)
    limits.check_training(path, values=len(kept) * schema.width)
    X, offset = np.empty((len(kept), schema.width), np.float32), 0
    for at in schema.used:
        column = columns[at]
        if column.categories:
            parts[at], _ = _one_hot(_cells(joined[at], kept), column.categories)
            empty = len(kept) - int(parts[at].sum())
            note(
                f"One-hot coded text column {title(column.name, at)}: "
                f"{listed([shown(category) for category in column.categories])}"
                + (f", and all zeros for {counted(empty, 'empty cell')}." if empty else ".")
            )
        X[:, offset : offset + column.width] = parts.pop(at)
        offset += column.width
    return Training(X, y, groups, schema, [])


def _cells(text: str, kept: np.ndarray) -> list[str]:
    cells = text.split(JOINT)
    return cells if len(kept) == len(cells) else [cells[row] for row in kept.tolist()]


def _columns(
    layout: Layout,
    joined: list[str],
    chosen: dict[int, str],
    kept: np.ndarray,
    starts: np.ndarray,
    note: Note,
) -> tuple[list[Column], dict[int, np.ndarray]]:
    """What each column is, and the values of those that are numbers."""
    columns = [Column(name, chosen.get(at, "number")) for at, name in enumerate(layout.names[: len(joined)])]
    reasons = {at: "as asked" for at, role in chosen.items() if role == "skipped"}
    parts: dict[int, np.ndarray] = {}

    def convert(at: int, cells: list[str], mark: str, values: np.ndarray | None = None) -> None:
        name, place = layout.names[at], layout.place(at, kept, starts)
        if values is None:
            values = numbers(cells, mark, place, ", or leave the column out with --ignore")
        part = as_float32(values, place)[:, None]
        if roles.is_count(values, kept):
            columns[at], reasons[at] = Column(name, "id"), roles.IDS
        elif idle := roles.idle(np.fmin.reduce(part), np.fmax.reduce(part)):
            columns[at], reasons[at] = Column(name, "idle"), idle[0]
        else:
            columns[at], parts[at] = Column(name, "number", decimal=mark), part

    marks, doubtful = set(), []
    for at, text in enumerate(joined):
        if at in chosen:
            continue
        mark = proven_mark(cells := _cells(text, kept))
        values = quick(cells, mark or ".")
        columns[at], reason = roles.classify(layout.names[at], cells, plain=values is not None)
        if reason:
            reasons[at] = reason
        elif columns[at].role == "number":
            marks.add(mark)
            if mark or not ("." in text or "," in text):
                convert(at, cells, mark, values)
            else:
                doubtful.append(at)
    for at in doubtful:
        cells = _cells(joined[at], kept)
        convert(at, cells, likely_mark(cells, layout.separator, marks - {""}))
    note_left_out(columns, reasons, note)
    return columns, parts


def _load(layout: Layout) -> tuple[np.ndarray, list[str]]:
    """The line of each row, and each column as one string, which takes no more memory than the file."""
    check_text_size(layout.path, layout.separator.strip(" ") + "\n")
    starts: list[int] = []
    pieces: list[list[str]] = [[] for _ in layout.names]
    for lines, rows in chunks(layout, limits.BLOCK_ROWS):
        starts += lines
        limits.check_training(layout.path, rows=len(starts), values=len(starts) * layout.least)
        for piece, cells in zip(pieces, zip(*rows, strict=True), strict=True):
            piece.append(JOINT.join(cells))
    if not starts:
        raise _no_rows(layout)
    joined = [JOINT.join(pieces.pop()) for _ in layout.names][::-1]
    while len(joined) > layout.least and not joined[-1].strip(JOINT + " "):
        joined.pop()  # Made by trailing separators.
    return np.array(starts), joined


def _no_rows(layout: Layout) -> UserError:
    return UserError(f"{layout.path} has a header but no rows of data.")


def _note_numbers(schema: Schema, joined: list[str], note: Note) -> None:
    for what, mark, sign in (
        ("decimal commas", ",", ","),
        ("points as thousands separators", ",", "."),
        ("commas as thousands separators", ".", ","),
    ):
        found = [
            at for at, column in enumerate(schema.columns) if column.decimal == mark and sign in joined[at]
        ]
        if found:
            names = listed([title(schema.columns[at].name, at) for at in found])
            note(f"Read {what} in {counted(len(found), 'column')}: {names}.")


def _one_hot(cells: Sequence[str], categories: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The coded cells, and the values that are no category."""
    exact = {category: code for code, category in enumerate(categories)}
    folded = {fold(category): code for category, code in exact.items()}
    codes = {cell: exact.get(cell.strip(), folded.get(fold(cell), -1)) for cell in dict.fromkeys(cells)}
    coded = np.array([codes[cell] for cell in cells])[:, None] == np.arange(len(categories))
    return coded, [cell for cell, code in codes.items() if code < 0 and cell.strip()]


def _match(path: Path, schema: Schema, note: Note) -> tuple[Layout, dict[int, int]]:
    names = [schema.columns[at].name for at in schema.used] if schema.named else []
    layout = find_layout(path, note, names, schema.categories)
    if schema.named and any(layout.names):
        return layout, matching.by_name(path, schema, layout.names)
    found = matching.by_position(path, schema, range(layout.least, len(layout.names) + 1), note)
    if any(layout.names):
        note(f"The training file had no column names, so the columns of {path} are taken in order.")
    return replace(layout, names=layout.names[: len(found)]), found


def stream(path: Path, schema: Schema, note: Note) -> Iterator[Block]:
    layout, found = _match(path, schema, note)
    used, width, done = schema.used, schema.width, 0
    proven = {at: "" for at in used if schema.columns[at].role == "number"}
    noted = set()
    for starts, rows in chunks(layout, limits.block_rows(width), schema.categories):
        table = list(zip(*rows, strict=True))
        numbered, lines = done + np.arange(len(rows)), np.array(starts)
        proven = {at: mark or proven_mark(table[found[at]]) for at, mark in proven.items()}
        marks, parts = set(proven.values()) - {""}, []
        for at in used:
            column, cells = schema.columns[at], table[found[at]]
            place = layout.place(found[at], numbered, lines)
            if column.categories:
                part, unseen = _one_hot(cells, column.categories)
                if unseen and at not in noted:
                    noted.add(at)
                    note(
                        f"{place(cells.index(unseen[0]))}: {shown(unseen[0])} was not seen in training. "
                        "It and any other new value there are coded as all zeros."
                    )
            else:
                mark = proven[at]
                if not mark and (fraction := next((c for c in cells if "." in c or "," in c), None)):
                    # The training file's mark may explain a fraction, but never makes thousands of one.
                    same = layout.separator == schema.separator and column.decimal in fraction
                    before = {column.decimal} - {""} if same else set()
                    mark = likely_mark(cells, layout.separator, marks | before)
                    if mark and mark not in fraction and at not in noted:
                        noted.add(at)
                        note(f"{place(cells.index(fraction))}: read {shown(fraction)} as a whole number.")
                part = as_float32(numbers(cells, mark, place), place)
            parts.append(part)
        ids = {
            schema.columns[at].name or f"column {at + 1}": texts(path, table[there])
            for at, there in found.items()
            if schema.columns[at].role == "id"
        }
        done += len(rows)
        yield Block(np.column_stack(parts).astype(np.float32, copy=False), ids)
    if not done:
        raise _no_rows(layout)
