"""What a column of a training table is: numbers, categories, IDs, or something to leave out."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from reproduction.datasets.user import limits
from reproduction.datasets.user.cells import UNITS, is_missing, is_number
from reproduction.datasets.user.dates import DATE
from reproduction.datasets.user.forms import are_booleans
from reproduction.datasets.user.schema import Column, fold, title
from reproduction.datasets.user.wording import Note, counted, listed

MAX_CATEGORIES = 100
#: So few distinct values are categories in a table of any length.
FEW = 10
#: Fewer rows may count up by chance.
MIN_COUNT = 5
#: Float32 serves a column if it tells this share of the distinct values in so many rows apart.
TOLD_APART, SAMPLE_ROWS = 0.9, 2000

ID_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:id|uuid|guid)|id[\W_].*|index|unnamed: 0(?:\.\d+)?)|.*[a-z]I[dD]")
#: What may surround a number that must not pass for a category: money, a percentage, an accountant's minus.
DRESSING = UNITS + "()'\"= \u00a0\u202f"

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
    if are_booleans(present):
        return Column(name, "number", form="boolean"), ""
    total = sum(present.values())
    words = sum(
        count for cell, count in present.items() if not is_number(re.sub("^-", "", cell).strip(DRESSING))
    )
    # A scale such as 2, 3, 4, 5more: its words are too common to be slips.
    scale = len(counts) <= FEW and words >= max(FEW, total / 20)
    if 2 * words <= total and not scale:
        return Column(name, "number"), ""
    if len(counts) == 1 and counts.total() == len(cells):
        return Column(name, "idle"), "constant"
    if 2 * sum(count for cell, count in present.items() if DATE.fullmatch(cell)) > total:
        return Column(name, "date"), ""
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


def classify_numbers(column: Column, values: np.ndarray, rows: np.ndarray) -> tuple[Column, str]:
    """As ``classify``, once the values are known. Those that go up by one a row are IDs."""
    if len(values) >= MIN_COUNT and not column.form and (np.diff(values) == np.diff(rows)).all():
        return Column(column.name, "id"), IDS
    if reasons := idle(values[:, None]):
        return Column(column.name, "idle"), reasons[0]
    return column._replace(form=column.form or "binary" * bool(_binary(values[:, None])[0])), ""


def _binary(X: np.ndarray) -> np.ndarray:
    return ((X == 0) | (X == 1) | np.isnan(X)).all(axis=0)


def _ends(X: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(X, np.ndarray):
        return np.fmin.reduce(X), np.fmax.reduce(X)
    return X.min(axis=0).toarray().ravel(), X.max(axis=0).toarray().ravel()


def idle(X: Any) -> dict[int, str]:
    """The columns of a dense or sparse matrix that tell nothing, with the reason. Empty is a value too."""
    (low, high), gaps = _ends(X), isinstance(X, np.ndarray) and np.isnan(X).any(axis=0)
    useless = np.isnan(low) | ((low == high) & np.logical_not(gaps))
    return {int(at): "empty" if np.isnan(low[at]) else "constant" for at in np.flatnonzero(useless)}


def precision(X: Any) -> type:
    """Float64 if some column needs it, as small steps on a large number do."""
    if X.dtype != np.float64 or not X.shape[1]:
        return np.float32
    some = X[:: -(-X.shape[0] // max(50, min(SAMPLE_ROWS, limits.block_rows(X.shape[1]))))]
    values = np.sort(np.vstack([some if isinstance(X, np.ndarray) else some.toarray(), *_ends(X)]), axis=0)
    fine, coarse = ((np.diff(one, axis=0) > 0).sum(axis=0) for one in (values, values.astype(np.float32)))
    return np.float64 if (coarse < TOLD_APART * fine).any() else np.float32


def prune(X: Any, chosen: dict[int, str], note: Note) -> tuple[Any, tuple[Column, ...]]:
    """``X`` without its idle columns, in the precision that it needs; and the file's columns.

    They are those of ``X`` and the ``chosen`` ones.
    """
    count = X.shape[1] + len(chosen)
    features = [at for at in range(count) if at not in chosen]
    reasons = {features[at]: reason for at, reason in idle(X).items()} if features else {}
    binary = set(np.compress(_binary(X), features).tolist()) if isinstance(X, np.ndarray) else ()
    found = (chosen.get(at, "idle" if at in reasons else "number") for at in range(count))
    columns = tuple(Column("", role, form="binary" * (at in binary)) for at, role in enumerate(found))
    note_left_out(columns, reasons, note)
    if reasons:
        active = np.flatnonzero([at not in reasons for at in features])
        X = X.take(active, axis=1) if isinstance(X, np.ndarray) else X[:, active]
    return X.astype(precision(X), copy=False), columns


def note_left_out(columns: Sequence[Column], reasons: dict[int, str], note: Note) -> None:
    """One note for each reason. A column that is skipped without one was ignored by the user."""
    titles = defaultdict(list)
    for at, column in enumerate(columns):
        if column.role in ("idle", "id", "skipped"):
            titles[reasons.get(at, "as asked")].append(title(column.name, at))
    for reason, names in titles.items():
        note(f"Left out {counted(len(names), 'column')} ({reason}): {listed(names)}.")
