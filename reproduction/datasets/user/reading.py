"""The two ways to read a file of any format: whole for training, and in blocks for a fitted model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from reproduction.datasets.user import libsvm, matrices, tables
from reproduction.datasets.user.opening import format_of
from reproduction.datasets.user.schema import Block, Request, Schema, Training, title
from reproduction.datasets.user.wording import Note, counted, listed
from reproduction.errors import UserError

READERS = {"csv": tables, "libsvm": libsvm}


def read_training(
    path: Path | str,
    *,
    target: str | None = None,
    labels: Path | None = None,
    groups: str | None = None,
    ignore: Sequence[str] = (),
) -> Training:
    """A whole file as a matrix, with a note for each decision taken.

    ``target``, ``groups`` and ``ignore`` name columns, by number from 1 where they have no names. In an NPZ
    file, ``target`` and ``groups`` name arrays. ``labels`` is a separate file with one label a row.
    """
    path, kind = Path(path), format_of(Path(path))
    if target is not None and labels is not None:
        raise UserError(f"Give the labels for {path} with --target or with --labels, not both.")
    notes: list[str] = []
    request = Request(target, Path(labels) if labels else None, groups, ignore, notes.append)
    training = READERS.get(kind, matrices).read_training(path, request)
    X, schema = training.X, training.schema
    if not schema.width:
        rows = counted(X.shape[0], "row")
        raise UserError(" ".join([f"{path} has no column to learn from in its {rows}.", *notes]))
    if isinstance(X, np.ndarray) and (empty := np.isnan(X).sum(axis=0)).any():
        names = schema.titles(empty > 0)
        notes.append(
            f"Found {counted(empty.sum(), 'empty cell')}, to be filled with the column's median, in "
            f"{counted(len(names), 'column')}: {listed(names)}."
        )
    return replace(training, notes=notes)


def stream(path: Path | str, schema: Schema, note: Note) -> Iterator[Block]:
    """Every row of a file of any length, in order and coded as in training. ``note`` hears each decision."""
    path, kind = Path(path), format_of(Path(path))
    text = [title(column.name, at) for at, column in enumerate(schema.columns) if column.categories]
    if text and kind != "csv":
        raise UserError(f"{path} holds only numbers, but the model needs text in {listed(text)}. Use CSV.")
    return READERS.get(kind, matrices).stream(path, schema, note)
