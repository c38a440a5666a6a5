"""The two ways to read a file of any format: whole for training, and in blocks for a fitted model."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reproduction.datasets.user import dates, later, libsvm, matrices, tables, targets
from reproduction.datasets.user.cells import is_number
from reproduction.datasets.user.labels import as_classes
from reproduction.datasets.user.opening import TABLES, Source
from reproduction.datasets.user.schema import Block, Request, Schema, Training, title
from reproduction.datasets.user.sheets import as_text
from reproduction.datasets.user.wording import Note, counted, listed
from reproduction.errors import UserError


def _source(path: Path | str, sheet: str | None, encoding: str, date_order: str | None) -> Source:
    source = replace(Source.of(Path(path), encoding), sheet=sheet, date_order=date_order)
    if sheet is not None and source.kind != "workbook":
        raise UserError(f"{path} is not a workbook, so it has no sheets. Leave --sheet out.")
    if date_order not in (None, *dates.ORDERS):
        raise UserError(f"The order of dates must be one of {', '.join(dates.ORDERS)}, not {date_order!r}.")
    return source


def _target(y: np.ndarray, schema: Schema, source: Source, task: str | None, note: Note) -> np.ndarray:
    words = y.tolist()
    if task == "regression" or (task == "auto" and targets.looks_like_quantity(words)):
        if not any(map(re.compile(r"\d").search, words)):
            raise UserError(
                f"The target in {source} holds no number. For classes, pass --task classification."
            )
        advice = ", or pass --task classification"
        y = targets.quantities(words, schema, lambda at: f"{source}, row {at + 1}, the target", advice)
        labelled = int((~np.isnan(y)).sum())
        if task == "auto":
            note("The target is a quantity, so this is regression. For classes, pass --task classification.")
    else:
        labelled = int(((y := as_classes(y, note)) != "").sum())
        if task == "auto" and len(names := set(words) - {""}) > 2 and all(map(is_number, names)):
            note(
                f"Took the target's {len(names):,} numbers as classes. For a quantity, pass --task "
                "regression."
            )
    if labelled < len(y):
        note(f"Kept {counted(len(y) - labelled, 'row')} with an empty label, as unlabelled.")
    return y


def read_training(
    path: Path | str,
    *,
    target: str | None = None,
    labels: Path | None = None,
    groups: str | Path | None = None,
    ignore: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str = "utf-8",
    date_order: str | None = None,
    task: str | None = None,
) -> Training:
    """A whole file as a matrix, with a note for each decision taken.

    ``target``, ``groups`` and ``ignore`` name columns, by number from 1 where they have no names. In an NPZ
    file, ``target`` and ``groups`` name arrays. ``labels`` is a separate file with one label a row.
    ``sheet`` is that of a workbook, and ``date_order`` settles dates whose day and month could be swapped.
    ``groups`` may also be a file, whose name has a suffix or a folder.

    With a ``task``, one of :data:`targets.TASKS`, rows with an empty label are kept, and the target may be a
    quantity. With none, the target is classes, and those rows are left out.
    """
    source, notes = _source(path, sheet, encoding, date_order), list[str]()
    if target is not None and labels is not None:
        raise UserError(f"Give the labels for {path} with --target or with --labels, not both.")
    labelling, grouping = Source.of(Path(labels), encoding) if labels else None, None
    if isinstance(groups, Path) or (groups and re.search(r"[./\\]", groups) and os.path.exists(groups)):  # noqa: PTH110
        grouping = Source.of(Path(groups), encoding)
        groups = None
    request = Request(target, labelling, groups, ignore, notes.append, grouping, task is not None)
    with as_text(source, notes.append) as text:
        reader = tables if text.kind in TABLES else libsvm if text.kind == "libsvm" else matrices
        training = reader.read_training(text, request)
    if training.y is not None:
        y = _target(training.y, training.schema, labelling or source, task, notes.append)
        training = replace(training, y=y)
    X, schema = training.X, training.schema
    if not schema.width:
        rows = counted(X.shape[0], "row")
        raise UserError(" ".join([f"{path} has no column to learn from in its {rows}.", *notes]))
    if isinstance(X, np.ndarray) and (empty := np.isnan(X).sum(axis=0) * schema.firsts).any():
        ticked = np.fmin.reduce(X) == np.fmax.reduce(X)
        if names := schema.titles((empty > 0) & ~ticked):
            notes.append(
                f"Found {counted(empty[~ticked].sum(), 'empty cell')}, to be filled with the column's "
                f"median, in {counted(len(names), 'column')}: {listed(names)}."
            )
        if names := schema.titles((empty > 0) & ticked):
            notes.append(
                f"Counted empty as the second value of {counted(len(names), 'column')}: {listed(names)}."
            )
    return replace(training, notes=notes)


def stream(
    path: Path | str,
    schema: Schema,
    note: Note,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8",
    date_order: str | None = None,
) -> Iterator[Block]:
    """Every row of a file of any length, in order and coded as in training. ``note`` hears each decision."""
    source = _source(path, sheet, encoding, date_order)
    text = [title(c.name, at) for at, c in enumerate(schema.columns) if c.role in ("category", "date")]
    if text and source.kind not in TABLES:
        raise UserError(f"{path} holds only numbers, but the model needs text in {listed(text)}. Use CSV.")

    def blocks() -> Iterator[Block]:
        with as_text(source, note) as text:
            reader = later if text.kind in TABLES else libsvm if text.kind == "libsvm" else matrices
            yield from reader.stream(text, schema, note)

    return blocks()
