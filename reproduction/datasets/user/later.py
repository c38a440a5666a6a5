"""A later table in blocks, coded as the training table was."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from reproduction.datasets.user import cells, dates, forms, limits, matching
from reproduction.datasets.user.cells import Place, has_mark, is_missing, is_number, within_float32
from reproduction.datasets.user.delimited import Layout, find_layout, frames
from reproduction.datasets.user.labels import texts
from reproduction.datasets.user.opening import Source
from reproduction.datasets.user.schema import Block, Column, Schema, title
from reproduction.datasets.user.tables import SWAPPED, likely_mark, one_hot, place_of
from reproduction.datasets.user.wording import Note, counted, listed, shown
from reproduction.errors import UserError

if TYPE_CHECKING:
    from pandas import DataFrame


def _match(source: Source, schema: Schema, note: Note) -> tuple[Layout, dict[int, int]]:
    names = [schema.columns[at].name for at in schema.used] if schema.named else []
    layout = find_layout(source, note, names, schema.categories)
    if schema.named and any(layout.names):
        return layout, matching.by_name(source, schema, layout.names)
    found = matching.by_position(source, schema, range(layout.least, len(layout.names) + 1), note)
    if any(layout.names):
        note(f"The training file had no column names, so the columns of {source} are taken in order.")
    return layout._replace(names=layout.names[: len(found)]), found


@dataclass
class Coder:
    """Codes one column, block after block. It keeps what the earlier blocks showed of how it is written."""

    column: Column
    layout: Layout
    note: Note
    mark: str = ""
    unit: str | None = None
    order: str = ""
    noted: set[str] = field(default_factory=set)

    def _remark(self, place: str, cell: str, remark: str) -> None:
        if remark not in self.noted:
            self.noted.add(remark)
            self.note(f"{place}: {shown(cell)} {remark}")

    def bare(self, values: Any, place: Place) -> Any:
        """Numbers that come as text, without their booleans' words and their units."""
        unit, theirs, words = "", self.column.unit, values
        if isinstance(values, list):
            if self.column.form in ("binary", "boolean"):
                values = forms.as_digits(values)
            if self.column.form == "boolean" and (
                odd := {c for c in set(values) if not (is_number(c) or is_missing(c))}
            ):
                at = min(map(values.index, odd))
                self._remark(place(at), words[at], "is neither true nor false. Such a cell counts as empty.")
                values = ["" if cell in odd else cell for cell in values]
            unit, values = forms.without_unit(values)
        if (at := next((at for at, cell in enumerate(words) if not is_missing(str(cell))), None)) is not None:
            before = theirs if self.unit is None and theirs and unit else self.unit
            if before not in (None, unit):
                where = "in training" if self.unit is None else "further up"
                raise UserError(
                    f"{place(at)}: {shown(str(words[at]))} has another unit than {where}. Use one."
                )
            if unit != theirs and "%" in (unit, theirs):
                remark = "differs from the training file in its %. Note that 5% equals 0.05."
                self._remark(place(at), str(words[at]), remark)
            self.unit = unit
        self.mark = self.mark or cells.proven_mark(values)
        return values

    def numbers(self, values: Any, place: Place, marks: set[str], separator: str | None) -> np.ndarray:
        """``marks`` are those that the file has proved so far, and ``separator`` is the training file's."""
        if isinstance(values, list):
            mark, decimal = self.mark, self.column.decimal
            if not mark and (fraction := next(filter(has_mark, values), None)):
                # The training file's mark may explain a fraction. If it makes thousands, that is a doubt.
                before = set() if self.layout.separator != separator or not decimal else {decimal}
                if before and decimal not in fraction:
                    before = set() if marks else {".", ","}
                mark = likely_mark(values, self.layout, self.unit or "", marks | before)
                if mark and mark not in fraction:
                    self._remark(place(values.index(fraction)), fraction, "is read as a whole number.")
            values = cells.numbers(values, mark, place)
        return within_float32(values / 100 if self.unit == "%" else values, place)

    def categories(self, words: list[str], place: Place) -> np.ndarray:
        coded, unseen = one_hot(words, self.column.categories)
        if unseen:
            remark = "was not seen in training. It and any other new value there are coded as all zeros."
            self._remark(place(words.index(unseen[0])), unseen[0], remark)
        return coded

    def dates(self, words: list[str], place: Place) -> np.ndarray:
        orders = [self.order] if self.order else dates.orders_of(words, self.layout.source.date_order)
        if len(orders) > 1:
            at = words.index(dates.unreadable(words, "") or "")
            if self.column.form not in orders:
                raise UserError(f"{place(at)}: in {shown(words[at])}, {SWAPPED.format(' or '.join(orders))}.")
            orders = [self.column.form]
            self._remark(
                place(at),
                words[at],
                f"is read as {orders[0]}, as in training. Its {SWAPPED.format('')[:-1]}.",
            )
        if (cell := dates.unreadable(words, orders[0]) if orders else dates.fault(words)) is not None:
            raise UserError(
                f"{place(words.index(cell))}: {shown(cell)} is not a date like the others. Correct it."
            )
        self.order = orders[0]
        return dates.features(words, self.order)


def stream(source: Source, schema: Schema, note: Note) -> Iterator[Block]:
    layout, found = _match(source, schema, note)
    columns = {there: schema.columns[at] for at, there in found.items()}
    # Where points were thousands separators, pandas must not take one for a decimal mark.
    plain = {there: c.role == "number" and c.decimal != "," for there, c in columns.items()}
    plain = {there: plain[there] for there, c in columns.items() if c.width or c.role in ("id", "target")}
    blocks = frames(layout, limits.block_rows(schema.width), plain, note, schema.categories)
    yield from coded(layout, schema, found, blocks, note)


def coded(
    layout: Layout, schema: Schema, found: dict[int, int], blocks: Iterable["DataFrame"], note: Note
) -> Iterator[Block]:
    """``found`` has the position in the ``blocks`` of each of the schema's columns that they hold."""
    source, columns = layout.source, {there: schema.columns[at] for at, there in found.items()}
    ids = {columns[i].name or f"column {at + 1}": i for at, i in found.items() if columns[i].role == "id"}
    wanted = {there: column.role == "number" for there, column in columns.items()}
    target = next((there for there, column in columns.items() if column.role == "target"), None)
    coders = {found[at]: Coder(schema.columns[at], layout, note) for at in schema.used}
    done, empty = 0, Counter[str]()
    for frame in blocks:
        # Text in a list, and numbers in an array.
        table = {at: data.tolist() if data.dtype.kind == "O" else data.values for at, data in frame.items()}
        rows, parts = done + np.arange(len(frame)), []
        places = {there: partial(place_of, layout, rows, frame.index, there) for there in coders}
        table |= {there: coders[there].bare(table[there], places[there]) for there in coders if wanted[there]}
        marks = {coder.mark for coder in coders.values()} - {""}
        for there, coder in coders.items():
            if wanted[there]:
                parts.append(coder.numbers(table[there], places[there], marks, schema.separator))
            elif coder.column.categories:
                parts.append(coder.categories(table[there], places[there]).T)
                empty[title(coder.column.name, there)] += sum(not cell.strip() for cell in table[there])
            else:
                parts.append(coder.dates(table[there], places[there]).T)
        done += len(frame)
        X = np.ascontiguousarray(np.vstack(parts, dtype=schema.precision).T)  # Faster than stacking columns.
        labels = None if target is None else [cell.strip() for cell in table[target]]
        yield Block(X, {name: texts(source, table[there]) for name, there in ids.items()}, labels)
    if names := list(+empty):
        filled = f"Filled {counted(empty.total(), 'empty cell')} of text with all zeros"
        note(f"{filled}, in {counted(len(names), 'column')}: {listed(names)}.")
