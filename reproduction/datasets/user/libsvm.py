"""LIBSVM files, for training and later. scikit-learn parses them, some lines at a time."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from reproduction.datasets.user import limits, matching, roles
from reproduction.datasets.user.labels import labelled, texts
from reproduction.datasets.user.opening import Source, batches, check_text_size, lines
from reproduction.datasets.user.schema import Block, Request, Schema, Training
from reproduction.datasets.user.wording import Note, shown
from reproduction.errors import UserError

ZERO_BASED = re.compile(r"\s0+:|indices are zero-based")


def read_training(path: Source, request: Request) -> Training:
    from scipy import sparse

    if request.target is not None or request.groups is not None:
        raise UserError(
            f"{path} is in LIBSVM format: each line starts with its label, and no column can be the target "
            "or the groups. Leave that option out."
        )
    check_text_size(path, ":")
    note, parts, words, end = request.note, [], [], 0
    for chunk in _chunks(path, limits.BLOCK_ROWS):
        parts.append(part := _parse(path, chunk))
        words += [line.split(None, 1)[0] for line in chunk.values()]
        end = max(end, part.shape[1])
        limits.check_columns(path, end - 1)
    for part in parts:
        part.resize(part.shape[0], end)
    X = sparse.vstack(parts, format="csr")
    base = 0 if (X.indices == 0).any() else 1
    if not base:
        note("The indices start at 0, so later LIBSVM files are read the same way.")
    y = None if request.labels else _labels(path, words, note)
    kept, y, groups = labelled(path, len(words), {} if y is None else {"target": y}, request)
    chosen = matching.requested(path, [""] * (end - base), request)
    X, columns = roles.prune(
        X[kept][:, [at + base for at in range(end - base) if at not in chosen]], chosen, note
    )
    return Training(X, y, groups, Schema(columns, index_base=base, precision=X.dtype.name), [])


def _labels(path: Source, words: list[str], note: Note) -> np.ndarray | None:
    """Each label as it is first written, so that 1 and +1 are one class, and without a closing .0."""
    spellings = {float(word): re.sub(r"(?<=\d)\.0*$", "", word) for word in reversed(dict.fromkeys(words))}
    if len(spellings) > 1:
        names = {word: spellings.get(float(word), word) for word in set(words)}
        return texts(path, [names[word] for word in words])
    note(f"Every line has the label {shown(words[0])}, so no labels are used.")
    return None


def _chunks(path: Source, most: int) -> Iterator[dict[int, str]]:
    """The lines that hold data, without comments, by their numbers."""
    bare = (line.partition("#")[0].strip() for line in lines(path))
    return batches(((number, data) for number, data in enumerate(bare, 1) if data), most)


def _parse(path: Source, chunk: dict[int, str]) -> Any:
    """A CSR matrix whose column numbers are the indices as written."""
    from sklearn.datasets import load_svmlight_file  # Slow to import, and no other format needs it.

    text = "\n".join(chunk.values()).replace("\u00a0", " ")
    try:
        X, _ = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    except (ValueError, OverflowError) as error:
        items = list(chunk.items())
        if len(items) > 1:  # Halving finds the first bad line, which scikit-learn does not name.
            _parse(path, dict(items[: len(items) // 2]))
            _parse(path, dict(items[len(items) // 2 :]))
        raise UserError(
            f"{path}, line {items[0][0]} is not 'label index:value ...' with rising indices: "
            f"{shown(items[0][1])} ({str(error)[:100]})."
        ) from None
    if (bad := ~(np.abs(X.data) <= np.finfo(np.float32).max)).any():
        at = bad.argmax()
        line = list(chunk)[np.searchsorted(X.indptr, at, side="right") - 1]
        raise UserError(
            f"{path}, line {line}, index {X.indices[at]}: the value is NaN, infinite, or beyond float32."
        )
    return X


def stream(path: Source, schema: Schema, note: Note) -> Iterator[Block]:
    if (base := schema.index_base) is None:
        base = 0 if any(map(ZERO_BASED.search, lines(path))) else 1
        note(f"Took index {base} in {path} as the first column of the training file's features.")
    features = range(len(schema.columns)) if schema.index_base is not None else matching.without(schema)
    indices = [index for index, at in enumerate(features, base) if schema.columns[at].width]
    end, noted = base + len(features), False
    for chunk in _chunks(path, limits.block_rows(len(indices))):
        X = _parse(path, chunk)
        if base and (X.indices == 0).any():
            raise UserError(f"{path} has the index 0, but the training file's indices start at 1.")
        if X.shape[1] > end and not noted:
            beyond = f"{path} has the index {X.shape[1] - 1}, but the training file's end at {end - 1}."
            if schema.index_base is None:
                raise UserError(beyond)
            note(f"{beyond} Higher ones are ignored.")
            noted = True
        X.resize(X.shape[0], end)
        labels = [line.split(None, 1)[0] for line in chunk.values()]
        yield Block(X[:, indices].astype(schema.precision).toarray(), {}, labels)
