"""A table's cells as a matrix, for training and later."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from reproduction.datasets.user import cells, limits, matching, roles
from reproduction.datasets.user.cells import JOINT, as_float32, has_mark, is_number
from reproduction.datasets.user.delimited import Layout, find_layout, frames
from reproduction.datasets.user.labels import labelled, texts
from reproduction.datasets.user.opening import check_text_size
from reproduction.datasets.user.schema import Block, Column, Request, Schema, Training, fold, title
from reproduction.datasets.user.wording import Note, counted, listed, shown

#: What a sign in a number is, by the column's decimal mark and the sign.
SIGNS = {
    (",", ","): "decimal commas",
    (",", "."): "points as thousands separators",
    (".", ","): "commas as thousands separators",
}


def read_training(path: Path, request: Request) -> Training:
    note = request.note
    wishes = [wish for wish in (request.target, request.groups, *request.ignore) if wish]
    layout = find_layout(path, note, [wish for wish in wishes if not is_number(wish)])
    chosen = matching.requested(path, layout.names, request)
    lines, joined = _load(layout, max(layout.least, max(chosen, default=0) + 1))
    given = {role: texts(path, joined[at].split(JOINT)) for at, role in chosen.items() if role != "skipped"}
    kept, y, groups = labelled(path, len(lines), given, request)

    columns = [Column(name, chosen.get(at, "number")) for at, name in enumerate(layout.names[: len(joined)])]
    marks = {at: cells.proven_mark([_kept(text, kept)]) for at, text in enumerate(joined) if at not in chosen}
    reasons, parts, evidence = {}, {}, set()
    for at in sorted(marks, key=lambda at: not marks[at]):  # Those that prove a mark settle the others'.
        words, mark, name = _kept(joined[at], kept).split(JOINT), marks[at], layout.names[at]
        values = cells.quick(words, mark or ".")
        columns[at], reasons[at] = roles.classify(name, words, plain=values is not None)
        if columns[at].role == "number":
            if mark:
                evidence.add(mark)
            elif has_mark(joined[at]):
                mark, values = cells.likely_mark(words, layout.separator, evidence), None
            place = partial(_place, layout, kept, lines[kept], at)
            if values is None:
                values = cells.numbers(words, mark, place, ", or leave the column out with --ignore")
            parts[at] = as_float32(values, place)
            columns[at], reasons[at] = roles.classify_numbers(name, mark, values, kept)
    roles.note_left_out(columns, reasons, note)
    target = next((column.name or None for column in columns if column.role == "target"), None)
    schema = Schema(tuple(columns), target, layout.separator)
    limits.check_columns(path, schema.width)
    limits.check_training(path, values=len(kept) * schema.width)

    titles = {at: title(columns[at].name, at) for at in schema.used}
    for (mark, sign), what in SIGNS.items():
        if signed := [titles[at] for at in titles if columns[at].decimal == mark and sign in joined[at]]:
            note(f"Read {what} in {counted(len(signed), 'column')}: {listed(signed)}.")
    for at in titles:
        if categories := columns[at].categories:
            parts[at], _ = _one_hot(_kept(joined[at], kept).split(JOINT), categories)
            empty = len(kept) - int(parts[at].sum())
            zeros = f", and all zeros for {counted(empty, 'empty cell')}" if empty else ""
            note(f"One-hot coded text column {titles[at]}: {listed([*map(shown, categories)])}{zeros}.")
    X = np.column_stack([np.empty((len(kept), 0), np.float32), *(parts[at] for at in titles)])
    return Training(X, y, groups, schema, [])


def _load(layout: Layout, least: int) -> tuple[np.ndarray, list[str]]:
    """The line of each row, and each column as one string, which takes no more memory than the file."""
    check_text_size(layout.path, layout.separator.strip(" ") + "\n")
    lines: list[int] = []
    pieces: list[list[str]] = [[] for _ in layout.names]
    for frame in frames(layout, limits.BLOCK_ROWS, dict.fromkeys(range(len(pieces)), False)):
        lines += frame.index.tolist()
        limits.check_training(layout.path, rows=len(lines), values=len(lines) * layout.least)
        for at, words in frame.items():
            pieces[at].append(JOINT.join(words.tolist()))
    joined = [JOINT.join(pieces.pop()) for _ in layout.names][::-1]
    while len(joined) > least and not joined[-1].strip(JOINT + " "):
        joined.pop()  # Made by trailing separators.
    return np.array(lines), joined


def _kept(text: str, rows: np.ndarray) -> str:
    whole = len(rows) == text.count(JOINT) + 1
    return text if whole else JOINT.join(np.array(text.split(JOINT), object)[rows])


def _place(layout: Layout, rows: np.ndarray, lines: np.ndarray, position: int, at: int) -> str:
    column = title(layout.names[position], position)
    return f"{layout.path}, row {rows[at] + 1} (line {lines[at]}), column {column}"


def _one_hot(words: Sequence[str], categories: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The coded cells, and the values that are no category."""
    exact = {category: code for code, category in enumerate(categories)}
    folded = {fold(category): code for category, code in exact.items()}
    codes = {cell: exact.get(cell.strip(), folded.get(fold(cell), -1)) for cell in dict.fromkeys(words)}
    coded = np.array([codes[cell] for cell in words])[:, None] == np.arange(len(categories))
    return coded, [cell for cell, code in codes.items() if code < 0 and cell.strip()]


def _match(path: Path, schema: Schema, note: Note) -> tuple[Layout, dict[int, int]]:
    names = [schema.columns[at].name for at in schema.used] if schema.named else []
    layout = find_layout(path, note, names, schema.categories)
    if schema.named and any(layout.names):
        return layout, matching.by_name(path, schema, layout.names)
    found = matching.by_position(path, schema, range(layout.least, len(layout.names) + 1), note)
    if any(layout.names):
        note(f"The training file had no column names, so the columns of {path} are taken in order.")
    return layout._replace(names=layout.names[: len(found)]), found


def stream(path: Path, schema: Schema, note: Note) -> Iterator[Block]:
    layout, found = _match(path, schema, note)
    columns = {there: schema.columns[at] for at, there in found.items()}
    ids = {columns[i].name or f"column {at + 1}": i for at, i in found.items() if columns[i].role == "id"}
    wanted = {there: c.role == "number" for there, c in columns.items() if c.width or c.role == "id"}
    proven = {there: "" for there in wanted if wanted[there]}
    done, noted = 0, set()
    for frame in frames(layout, limits.block_rows(schema.width), wanted, schema.categories):
        # Text in a list, and numbers in an array.
        table = {at: data.tolist() if data.dtype.kind == "O" else data.values for at, data in frame.items()}
        proven = {there: mark or cells.proven_mark(table[there]) for there, mark in proven.items()}
        marks, rows, parts = set(proven.values()) - {""}, done + np.arange(len(frame)), []
        for there in (found[at] for at in schema.used):
            column, values, remark = columns[there], table[there], ""
            place = partial(_place, layout, rows, frame.index, there)
            if column.categories:
                values, unseen = _one_hot(table[there], column.categories)
                if unseen:
                    remark = (
                        f"{place(table[there].index(unseen[0]))}: {shown(unseen[0])} was not seen in "
                        "training. It and any other new value there are coded as all zeros."
                    )
            elif isinstance(values, list):
                mark = proven[there]
                if not mark and (fraction := next(filter(has_mark, values), None)):
                    # The training file's mark may explain a fraction, but never makes thousands of one.
                    same = layout.separator == schema.separator and column.decimal in fraction
                    before = {column.decimal} - {""} if same else set()
                    mark = cells.likely_mark(values, layout.separator, marks | before)
                    if mark not in fraction:
                        remark = f"{place(values.index(fraction))}: read {shown(fraction)} as a whole number."
                values = cells.numbers(values, mark, place)
            if remark and there not in noted:
                noted.add(there)
                note(remark)
            parts.append(as_float32(values, place).T)
        done += len(frame)
        X = np.ascontiguousarray(np.vstack(parts).T)  # Faster than stacking columns.
        yield Block(X, {name: texts(path, table[there]) for name, there in ids.items()})
