"""A training table's cells as a matrix, and the schema by which later ones are read."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reproduction.datasets.user import cells, dates, forms, limits, matching, roles
from reproduction.datasets.user.cells import JOINT, has_mark, is_number, within_float32
from reproduction.datasets.user.delimited import Layout, find_layout, frames
from reproduction.datasets.user.labels import labelled, texts
from reproduction.datasets.user.opening import Source, check_text_size
from reproduction.datasets.user.schema import Column, Request, Schema, Training, fold, title
from reproduction.datasets.user.wording import Note, counted, listed, shown

#: What a sign in a number is, by the column's decimal mark and the sign.
SIGNS = {
    (",", ","): "decimal commas",
    (",", "."): "points as thousands separators",
    (".", ","): "commas as thousands separators",
}
SWAPPED = "day and month could be swapped: say which comes first with --date-order {}"


def read_training(source: Source, request: Request) -> Training:
    note = request.note
    wishes = [wish for wish in (request.target, request.groups, *request.ignore) if wish]
    layout = find_layout(source, note, [wish for wish in wishes if not is_number(wish)])
    chosen = matching.requested(source, layout.names, request)
    lines, joined = _load(layout, max(layout.least, max(chosen, default=0) + 1), note)
    given = {role: texts(source, joined[at].split(JOINT)) for at, role in chosen.items() if role != "skipped"}
    kept, y, groups = labelled(source, len(lines), given, request)

    columns = [Column(name, chosen.get(at, "number")) for at, name in enumerate(layout.names[: len(joined)])]
    text = {at: _kept(joined[at], kept) for at in range(len(columns)) if at not in chosen}
    del joined
    X, schema = coded(layout, columns, text, {}, kept, lines[kept], note)
    return Training(X, y, groups, schema, [])


def coded(
    layout: Layout,
    columns: list[Column],
    text: dict[int, str],
    numbers: dict[int, np.ndarray],
    kept: np.ndarray,
    lines: np.ndarray,
    note: Note,
) -> tuple[np.ndarray, Schema]:
    """The matrix of the rows ``kept``, from columns that come as joined ``text`` or as ``numbers``."""
    source, (reasons, parts) = layout.source, _read_numbers(layout, columns, text, kept, lines)
    for at in numbers:
        columns[at], reasons[at] = roles.classify(layout.names[at], (), plain=True)
        if columns[at].role == "number":
            parts[at] = within_float32(numbers[at], partial(place_of, layout, kept, lines, at))
            columns[at], reasons[at] = roles.classify_numbers(columns[at], parts[at], kept)
    reasons |= _order_dates(columns, text, source.date_order)
    roles.note_left_out(columns, reasons, note)
    target = next((column.name or None for column in columns if column.role == "target"), None)
    schema = Schema(tuple(columns), target, layout.separator)
    limits.check_columns(source, schema.width)
    limits.check_training(source, values=len(kept) * schema.width)

    _note_forms(schema, text, note)
    for at in schema.used:
        if columns[at].role == "date":
            parts[at] = dates.features(text[at].split(JOINT), columns[at].form)
        elif categories := columns[at].categories:
            parts[at], _ = one_hot(text[at].split(JOINT), categories)
            empty, values = len(kept) - int(parts[at].sum()), listed([*map(shown, categories)])
            zeros = f", and all zeros for {counted(empty, 'empty cell')}" if empty else ""
            note(f"One-hot coded text column {title(columns[at].name, at)}: {values}{zeros}.")
    blocks = [parts[at].reshape(len(kept), -1) for at in schema.used]
    kind = np.result_type(np.float32, *map(roles.precision, blocks))
    X = np.concatenate([np.empty((len(kept), 0)), *blocks], axis=1, dtype=kind)
    return X, replace(schema, precision=kind.name)


def _read_numbers(
    layout: Layout, columns: list[Column], text: dict[int, str], rows: np.ndarray, lines: np.ndarray
) -> tuple[dict[int, str], dict[int, np.ndarray]]:
    """Give the ``columns`` of ``text`` their roles. Returns why some are left out, and the numbers."""
    units = {}
    for at in (at for at in text if any(unit in text[at] for unit in cells.UNITS)):
        units[at], bare = forms.without_unit(text[at].split(JOINT))
        text[at] = JOINT.join(bare)
    marks = {at: cells.proven_mark([text[at]]) for at in text}
    reasons, parts, evidence = {}, {}, set()
    for at in sorted(marks, key=lambda at: not marks[at]):  # Those that prove a mark settle the others'.
        words, mark, name, unit = text[at].split(JOINT), marks[at], layout.names[at], units.get(at, "")
        values = cells.quick(words, mark or ".")
        columns[at], reasons[at] = roles.classify(name, words, plain=values is not None)
        if columns[at].role != "number":
            continue
        if form := columns[at].form:
            words, mark = forms.as_digits(words), ""
        elif mark:
            evidence.add(mark)
        elif has_mark(text[at]):
            mark, values = likely_mark(words, layout, unit, evidence), None
        place = partial(place_of, layout, rows, lines, at)
        if values is None:
            values = cells.numbers(words, mark, place, ", or leave the column out with --ignore")
        parts[at] = within_float32(values / (100 if unit == "%" else 1), place)
        columns[at], reasons[at] = roles.classify_numbers(
            Column(name, "number", (), mark, form or unit), parts[at], rows
        )
    return reasons, parts


def likely_mark(words: Sequence[str], layout: Layout, unit: str, evidence: set[str]) -> str:
    """The decimal mark of a column that proves none. A workbook's own numbers come with a point."""
    if layout.source.kind != "csv":
        evidence = set()
    if len(evidence) != 1 and unit not in ("", "%"):  # Money seldom has three decimals.
        return "." if forms.has_point(unit, layout.separator) else ""
    return cells.likely_mark(words, layout.separator, evidence)


def _order_dates(columns: list[Column], text: dict[int, str], wish: str | None) -> dict[int, str]:
    """Give each column of dates its order, or else leave it out. Returns the reasons for that."""
    words = {at: text[at].split(JOINT) for at in text if columns[at].role == "date"}
    fitting, reasons = {at: dates.orders_of(words[at], wish) for at in words}, {}
    proven = {orders[0] for orders in fitting.values() if len(orders) == 1} - {""}
    for at, orders in fitting.items():
        if len(orders) > 1 and len(proven) == 1 and proven <= set(orders):
            orders = list(proven)
        if len(orders) == 1:
            columns[at] = columns[at]._replace(form=orders[0])
            continue
        columns[at] = Column(columns[at].name, "skipped")
        if orders:
            reasons[at] = SWAPPED.format(" or ".join(orders))
        else:
            reasons[at] = f"dates or times, of which {shown(dates.fault(words[at]))} cannot be read as a date"
    return reasons


def _note_forms(schema: Schema, text: dict[int, str], note: Note) -> None:
    def tell(what: str, positions: list[int]) -> None:
        if names := [title(schema.columns[at].name, at) for at in positions]:
            note(f"Read {what} in {counted(len(names), 'column')}: {listed(names)}.")

    used = {at: schema.columns[at] for at in schema.used}
    for (mark, sign), what in SIGNS.items():
        tell(what, [at for at in used if used[at].decimal == mark and sign in text.get(at, "")])
    tell("true and false as 1 and 0", [at for at in used if used[at].form == "boolean"])
    tell("percentages as hundredths", [at for at in used if used[at].form == "%"])
    tell("money as numbers", [at for at in used if used[at].unit not in ("", "%")])
    for order in ("", *dates.ORDERS):
        what = f"dates{f' ({order})' * bool(order)} as time elapsed, weekday and place in the year"
        tell(what, [at for at in used if (used[at].role, used[at].form) == ("date", order)])


def _load(layout: Layout, least: int, note: Note) -> tuple[np.ndarray, list[str]]:
    """The line of each row, and each column as one string, which takes no more memory than the file."""
    check_text_size(layout.source, layout.separator.strip(" ") + "\n", layout.skip)
    lines: list[int] = []
    pieces: list[list[str]] = [[] for _ in layout.names]
    for frame in frames(layout, limits.BLOCK_ROWS, dict.fromkeys(range(len(pieces)), False), note):
        lines += frame.index.tolist()
        limits.check_training(layout.source, values=len(lines) * layout.least)
        for at, words in frame.items():
            pieces[at].append(JOINT.join(words.tolist()))
    joined = [JOINT.join(pieces.pop()) for _ in layout.names][::-1]
    while len(joined) > least and not joined[-1].strip(JOINT + " "):
        joined.pop()  # Made by trailing separators.
    return np.array(lines), joined


def _kept(text: str, rows: np.ndarray) -> str:
    whole = len(rows) == text.count(JOINT) + 1
    return text if whole else JOINT.join(np.array(text.split(JOINT), object)[rows])


def place_of(layout: Layout, rows: np.ndarray, lines: np.ndarray, position: int, at: int) -> str:
    row = {"csv": f"row {rows[at] + 1} (line {lines[at]})", "workbook": f"row {lines[at]}"}
    column = title(layout.names[position], position)
    return f"{layout.source}, {row.get(layout.source.kind, f'row {rows[at] + 1}')}, column {column}"


def one_hot(words: Sequence[str], categories: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The coded cells, and the values that are no category."""
    # A model file of version 1 has its booleans as categories.
    meaning = (lambda cell: forms.truth(cell) or cell) if forms.are_booleans(categories) else fold
    exact = {category: code for code, category in enumerate(categories)}
    alike = {meaning(category): code for category, code in exact.items()}
    codes = {cell: exact.get(cell.strip(), alike.get(meaning(cell), -1)) for cell in dict.fromkeys(words)}
    coded = np.array([codes[cell] for cell in words])[:, None] == np.arange(len(categories))
    return coded, [cell for cell, code in codes.items() if code < 0 and cell.strip()]
