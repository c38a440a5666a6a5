"""What a column of a training table is: numbers, categories, IDs, or something to leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from reproduction.datasets.user.cells import is_missing, is_number
from reproduction.datasets.user.schema import Column, fold, title
from reproduction.datasets.user.wording import Note, counted, listed

MAX_CATEGORIES = 100
#: So few distinct values are categories in a table of any length.
FEW = 10
#: Fewer rows may count up by chance.
MIN_COUNT = 5

ID_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:id|uuid|guid)|id[\W_].*|index|unnamed: 0(?:\.\d+)?)|.*[a-z]I[dD]")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|(?:19|20)\d\d-[01]\d|\d\d?:\d\d(?::\d\d)?"
    rf"|(?:\d\d?[-. ]+)?{_MONTH}[- ](?:\d\d?, )?\d{{2,4}})(?:[T ,].*)?",
    re.I,
)
#: What may surround a number that must not pass for a category: money, a percentage, an accountant's minus.
DRESSING = "$€£¥%()'\"= \u00a0\u202f"

IDS = "IDs, which are copied to the output"


def classify(name: str, cells: Sequence[str], *, plain: bool) -> tuple[Column, str]:
    """The column's role, and the reason if it is left out.

    ``plain`` says that it is known to hold only numbers. One with stray words counts as numbers too, so that
    reading it fails at the first.
    """
    if ID_NAME.fullmatch(name):
        return Column(name, "id"), IDS
    if plain:
        return Column(name, "number"), ""
    counts = Counter(filter(None, map(str.strip, cells)))
    present = {cell: count for cell, count in counts.items() if not is_missing(cell)}
    total = sum(present.values())
    words = sum(
        count for cell, count in present.items() if not is_number(re.sub("^-", "", cell).strip(DRESSING))
    )
    # A scale such as 2, 3, 4, 5more: its words are too common to be slips.
    scale = len(counts) <= FEW and words >= max(FEW, total / 20)
    if 2 * words <= total and not scale:
        return Column(name, "number"), ""
    if 2 * sum(count for cell, count in present.items() if DATE.fullmatch(cell)) > total:
        return Column(name, "skipped"), "dates or times"
    if len(counts) == 1 and counts.total() == len(cells):
        return Column(name, "idle"), "constant"
    if len(present) == total > len(cells) / 2:
        if all(len(cell) <= 200 for cell in present) and sum(cell.count(" ") for cell in present) < 3 * total:
            return Column(name, "id"), IDS
    elif len(counts) <= max(FEW, min(MAX_CATEGORIES, counts.total() / 2)):
        return Column(name, "category", _categories(counts)), ""
    return Column(name, "skipped"), "free text, or too many distinct values"


def _categories(counts: Counter[str]) -> tuple[str, ...]:
    """The commonest spelling of each value. Letter case tells only short codes apart, such as Aa and AA."""
    spellings = {fold(cell) if len(cell) > 2 else cell: cell for cell, _ in reversed(counts.most_common())}
    return tuple(sorted(spellings.values(), key=lambda cell: (fold(cell), cell)))


def classify_numbers(name: str, mark: str, values: np.ndarray, rows: np.ndarray) -> tuple[Column, str]:
    """As ``classify``, once the values are known. Those that go up by one a row are IDs."""
    if len(values) >= MIN_COUNT and (np.diff(values) == np.diff(rows)).all():
        return Column(name, "id"), IDS
    if reasons := idle(values.astype(np.float32)[:, None]):
        return Column(name, "idle"), reasons[0]
    return Column(name, "number", decimal=mark), ""


def idle(X: Any) -> dict[int, str]:
    """The columns of a dense or sparse matrix that tell nothing, with the reason."""
    if isinstance(X, np.ndarray):
        low, high = np.fmin.reduce(X), np.fmax.reduce(X)
    else:
        low, high = X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()
    return {int(at): "empty" if np.isnan(low[at]) else "constant" for at in np.flatnonzero(~(low < high))}


def prune(X: Any, chosen: dict[int, str], note: Note) -> tuple[Any, tuple[Column, ...]]:
    """``X`` without its idle columns, and the file's columns: those of ``X`` and the ``chosen`` ones."""
    count = X.shape[1] + len(chosen)
    features = [at for at in range(count) if at not in chosen]
    reasons = {features[at]: reason for at, reason in idle(X).items()} if features else {}
    columns = tuple(Column("", chosen.get(at, "idle" if at in reasons else "number")) for at in range(count))
    note_left_out(columns, reasons, note)
    if reasons:
        active = np.flatnonzero([at not in reasons for at in features])
        X = X.take(active, axis=1) if isinstance(X, np.ndarray) else X[:, active]
    return X, columns


def note_left_out(columns: Sequence[Column], reasons: dict[int, str], note: Note) -> None:
    """One note for each reason. A column that is skipped without one was ignored by the user."""
    titles = defaultdict(list)
    for at, column in enumerate(columns):
        if column.role in ("idle", "id", "skipped"):
            titles[reasons.get(at, "as asked")].append(title(column.name, at))
    for reason, names in titles.items():
        note(f"Left out {counted(len(names), 'column')} ({reason}): {listed(names)}.")
