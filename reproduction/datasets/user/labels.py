"""Labels and groups as the user's own text, from a column, an array or a file of their own."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from reproduction.datasets.user import forms, limits
from reproduction.datasets.user.arrays import NUMERIC, Array, open_arrays
from reproduction.datasets.user.cells import is_missing, is_number
from reproduction.datasets.user.delimited import SEPARATORS, Layout, frames, sample
from reproduction.datasets.user.opening import TABLES, Source, check_text_size, lines
from reproduction.datasets.user.schema import Request, fold
from reproduction.datasets.user.sheets import as_text
from reproduction.datasets.user.wording import Note, counted, listed, shown
from reproduction.errors import UserError


def texts(where: object, cells: Sequence[str]) -> np.ndarray:
    """Labels, groups or IDs as an array, without surrounding spaces."""
    if len(longest := max(cells, key=len, default="")) > limits.MAX_LABEL:
        raise UserError(
            f"{where} has a label or ID of more than {limits.MAX_LABEL:,} characters: {shown(longest)}."
        )
    return np.array([cell.strip() for cell in cells], str)


def spelled(where: object, values: np.ndarray) -> np.ndarray:
    """An array's values as text: 3.0 is "3", and NaN is empty."""
    distinct, codes = np.unique(values.ravel(), return_inverse=True)
    if values.dtype.kind == "f":
        words = ["" if np.isnan(x) else str(int(x)) if float(x).is_integer() else str(x) for x in distinct]
    else:
        words = [x.decode() if isinstance(x, bytes) else str(x) for x in distinct]
    return texts(where, words)[codes]


def is_vector(array: Array, rows: int) -> bool:
    """Whether the array has one number or one short text for each row."""
    plain = array.dtype.kind in NUMERIC + "SU" and array.dtype.itemsize <= 4 * limits.MAX_LABEL
    return plain and array.shape in ((rows,), (rows, 1))


def vector(array: Array, rows: int) -> np.ndarray:
    if not array.dtype.hasobject and not is_vector(array, rows):
        raise UserError(
            f"{array.where} has the shape {array.shape} and the type {array.dtype}, but one number or short "
            f"text is needed for each of the data's {counted(rows, 'row')}."
        )
    return spelled(array.where, np.concatenate(list(array.blocks(rows))))


def _one_column(path: Source, note: Note, noun: str) -> tuple[list[str], list[str]]:
    """The cells of a table of one column: without its blank lines, and with them as empty cells."""
    by_line: dict[int, str] = {}
    with as_text(path, note) as text:
        separator, _, top = sample(text, SEPARATORS)
        if any(top[0][1:]) and all(len(row) > 1 for row in top):
            raise UserError(
                f"{path} has several columns, as in {shown(separator.join(top[0]))}, but needs one: the "
                f"{noun}s. Remove the others, such as row numbers."
            )
        layout = Layout(text, separator, int(path.kind == "parquet"), names=("",), least=1)
        check_text_size(text, "\n", skip=1)
        for frame in frames(layout, limits.BLOCK_ROWS, {0: False}, note, values=None):
            by_line |= {line: cell.strip() for line, cell in frame[0].items()}
        every_line = range(layout.skip + 1, sum(1 for _ in lines(text)) + 1)
    if not any(by_line.values()):
        raise UserError(f"Every {noun} in {path} is empty.")
    return list(by_line.values()), [by_line.get(line, "") for line in every_line]


def _has_header(cells: Sequence[str], rows: int) -> bool:
    """A word that never recurs is one, if it stands above numbers or there is a cell too many."""
    first, rest = cells[0], set(cells[1:]) - {""}
    if not first or first in rest or is_number(first):
        return False
    return len(cells) == rows + 1 or (not is_missing(first) and all(map(is_number, rest)))


def read_labels(path: Source, rows: int, note: Note, noun: str = "label") -> np.ndarray:
    """A file with one label for each of ``rows`` rows."""
    kind = path.kind
    if kind in ("npy", "idx"):
        with open_arrays(path.path) as arrays:
            return vector(arrays[""], rows)
    if kind not in TABLES:
        raise UserError(
            f"{path} is in {kind.upper()} format. Give {noun}s as IDX, NPY or one column of text."
        )
    cells, spaced = _one_column(path, note, noun)
    # A header makes up the count for one blank line, unless that merely ends the file.
    headed = _has_header(cells, rows) or bool(spaced[-1] and _has_header(spaced, rows))
    if len(cells) < rows + headed and len(spaced) in (rows, rows + 1):
        cells = spaced
    if _has_header(cells, rows):
        note(f"Read {shown(cells.pop(0))} as the header of {path}.")
    if len(cells) != rows:
        title = f" It starts with {shown(cells[0])}, and may have one header but no title."
        raise UserError(
            f"{path} has {counted(len(cells), noun)}, but the data has {counted(rows, 'row')}."
            + (title if len(cells) > rows and cells.count(cells[0]) == 1 and not is_number(cells[0]) else "")
        )
    return texts(path, cells)


def meaning(label: str) -> str:
    """The same for labels that differ in letter case, spacing, or signs that change no number."""
    return fold(re.sub(r"^\+?0*(\d+)(?:[.,]0*)?$", r"\1", label))


def _spelt_alike(names: Sequence[str]) -> list[str]:
    meanings = Counter(map(meaning, names))
    return [shown(name) for name in names if meanings[meaning(name)] > 1]


def _one_spelling(y: np.ndarray, note: Note) -> np.ndarray:
    """Booleans are two classes, each under its commonest spelling."""
    distinct, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    words = [word for word in distinct[np.argsort(-counts, kind="stable")].tolist() if word]
    if not forms.are_booleans(words) or len(set(map(forms.truth, words))) < 2 or len(words) < 3:
        return y
    commonest = {forms.truth(word): word for word in reversed(words)}
    note(f"Read the labels {listed([*map(shown, words)])} as two classes, true and false.")
    return np.array([commonest.get(forms.truth(word), word) for word in distinct.tolist()])[codes]


def as_classes(y: np.ndarray, note: Note) -> np.ndarray:
    """The labels with booleans in one spelling, and a note on those that may be slips."""
    names, counts = np.unique((y := _one_spelling(y, note))[y != ""], return_counts=True)
    if missing := [shown(label) for label in names.tolist() if is_missing(label)]:
        note(f"Kept {listed(missing)} as labels. Empty those cells if they mean 'unknown'.")
    if 0 < len(once := names[counts == 1].tolist()) < min(4, counts.sum() / 10):
        note(f"These labels have one row each: {listed([*map(shown, once)])}. Are they data?")
    if alike := _spelt_alike(names.tolist()):
        note(f"These labels are separate classes, though they differ only in spelling: {listed(alike)}.")
    return y


def labelled(
    path: Source, rows: int, given: dict[str, np.ndarray], request: Request
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """The numbers of the rows that are kept, with their labels and groups.

    ``given`` holds the file's own "target" and "groups", if any.
    """
    note, kept, needed = request.note, np.arange(rows), np.ones(rows, bool)
    y = read_labels(request.labels, rows, note) if request.labels else given.get("target")
    groups = (
        read_labels(request.groups_file, rows, note, "group") if request.groups_file else given.get("groups")
    )
    if y is not None:
        if not (needed := y != "").any():
            raise UserError(f"Every label for {path} is empty.")
        if not needed.all() and not request.keeps_unlabelled:
            kept = kept[needed]
            note(f"Left out {counted(rows - len(kept), 'row')} with an empty label.")
    if groups is not None and (empty := needed & (groups == "")).any():
        raise UserError(f"{request.groups_file or path}, row {empty.argmax() + 1} has no group. Fill it in.")
    if groups is not None and (alike := _spelt_alike(np.unique(groups).tolist())):
        note(f"These groups are kept apart, though they differ only in spelling: {listed(alike)}.")
    return kept, None if y is None else y[kept], None if groups is None else groups[kept]
