"""Files of nothing but numbers (NPY, NPZ and IDX), for training and later."""

from collections.abc import Iterator

import numpy as np

from reproduction.datasets.user import limits, matching, roles
from reproduction.datasets.user.arrays import Array, contents, matrix, named, open_arrays
from reproduction.datasets.user.cells import within_float32
from reproduction.datasets.user.labels import is_vector, labelled, spelled, vector
from reproduction.datasets.user.opening import Source
from reproduction.datasets.user.schema import Block, Request, Schema, Training
from reproduction.datasets.user.wording import Note, listed, shown
from reproduction.errors import UserError


def read_training(path: Source, request: Request) -> Training:
    with open_arrays(path.path) as arrays:
        array = matrix(path.path, arrays)
        rows = array.shape[0]
        limits.check_training(path, rows=rows, values=rows * array.width)
        given, target, taken = {}, None, [array]
        for role, wish in (("target", request.target), ("groups", request.groups)):
            if wish is None or "" in arrays:
                continue
            if (key := named(arrays, wish)) is not None:
                if arrays[key] in taken:  # Each is a stream, and can be read once.
                    raise UserError(f"{arrays[key].where} can be only one of features, target and groups.")
                taken.append(arrays[key])
                given[role] = vector(arrays[key], rows)
                target = key if role == "target" else target
                request = request._replace(**{role: None})  # type: ignore[arg-type]
            elif not wish.isdigit():
                raise UserError(f"{path} has no array {shown(wish)}. It holds {contents(arrays)}.")
        chosen = matching.requested(path, [""] * array.width, request)
        features = [at for at in range(array.width) if at not in chosen]
        pieces: dict[int, list[np.ndarray]] = {at: [] for at, role in chosen.items() if role != "skipped"}
        X, done = np.empty((rows, len(features)), "f" if np.can_cast(array.dtype, "f") else "d"), 0
        for block in array.blocks(limits.block_rows(array.width)):
            X[done : done + len(block)] = _values(array, block, features, done)
            done += len(block)
            for at, piece in pieces.items():
                piece.append(block[:, at].copy())
        given |= {chosen[at]: spelled(path, np.concatenate(piece)) for at, piece in pieces.items()}
    others = [shown(key) for key, other in arrays.items() if other.shape == (rows,) and key != "names"]
    if others and not request.labels and "target" not in given:
        request.note(f"No labels are used. To use one of the arrays {listed(others)}, give it as --target.")
    kept, y, groups = labelled(path, rows, given, request)
    X, columns = roles.prune(X if len(kept) == rows else X[kept], chosen, request.note)
    return Training(X, y, groups, Schema(columns, target, precision=X.dtype.name), [])


def _values(array: Array, block: np.ndarray, positions: list[int], done: int) -> np.ndarray:
    def place(at: int) -> str:
        row, column = divmod(at, len(positions))
        return f"{array.where}, row {done + row + 1}, column {positions[column] + 1}"

    return within_float32(block.take(np.array(positions, int), axis=1), place)


def stream(path: Source, schema: Schema, note: Note) -> Iterator[Block]:
    with open_arrays(path.path) as arrays:
        array = matrix(path.path, arrays)
        found = matching.by_position(path, schema, [array.width], note)
        positions, most, done = [found[at] for at in schema.used], limits.block_rows(array.width), 0
        names = None
        if (key := named(arrays, "names")) and arrays[key] is not array:
            if is_vector(arrays[key], array.shape[0]):
                names = arrays[key].blocks(most)
            else:
                note(f"{arrays[key].where} is not copied to the output: it is not one plain text a row.")
        target = next((found[at] for at in found if schema.columns[at].role == "target"), None)
        truths = None
        if (
            (key := named(arrays, schema.target or "/"))
            and key != "names"
            and is_vector(arrays[key], array.shape[0])
        ):
            truths = arrays[key].blocks(most) if arrays[key] is not array else None
        for block in array.blocks(most):
            given = next(truths) if truths else None if target is None else block[:, target]
            labels = None if given is None else spelled(path, given).tolist()
            ids = {"names": spelled(path, next(names))} if names else {}
            yield Block(_values(array, block, positions, done).astype(schema.precision), ids, labels)
            done += len(block)
