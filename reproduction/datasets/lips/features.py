"""A researcher's own descriptors, from an NPZ file, in the order of a corpus's clips."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

import numpy as np

from lbptop import VIDEO_SUFFIXES
from reproduction.datasets.user import limits
from reproduction.datasets.user.arrays import matrix, named, open_arrays
from reproduction.datasets.user.labels import vector
from reproduction.datasets.user.opening import format_of
from reproduction.datasets.user.wording import counted, listed, shown
from reproduction.errors import UserError

FORM = "It needs the arrays features, with a row a clip, and names, with each row's path."


def _parts(name: str) -> tuple[str, ...]:
    """A path in any system's spelling and letter case, with or without the ending of a clip's file."""
    path = PureWindowsPath(name.casefold())
    return (*path.parts[:-1], path.stem if path.suffix in (*VIDEO_SUFFIXES, ".mat") else path.name)


def read_features(path: Path, names: Sequence[str]) -> np.ndarray:
    """A row for each of the clips' ``names``: the one whose own name ends in it.

    The histograms in a file of ``lbptop`` become their square roots, as they do for our own rows.
    """
    if format_of(path) != "npz":
        raise UserError(f"{path} is not an NPZ file. {FORM}")
    with open_arrays(path) as arrays:
        array = matrix(path, arrays)
        if (key := named(arrays, "names")) is None:
            raise UserError(f"{path} does not say which clip each row is. {FORM}")
        limits.check_whole(path, values=array.shape[0] * array.width)
        theirs = vector(arrays[key], array.shape[0]).tolist()
        X = np.concatenate(list(array.blocks(limits.block_rows(array.width))), dtype=float)
        X = np.sqrt(np.abs(X)) if {"settings", "lengths"} <= arrays.keys() else X
    ending = defaultdict(list)
    for row, parts in enumerate(map(_parts, theirs)):
        for start in range(len(parts)):
            ending[parts[start:]].append(row)
    rows = {name: ending[_parts(name)] for name in names}
    for fault, odd in (("no row", lambda some: not some), ("several rows", lambda some: len(some) > 1)):
        if clips := [shown(name) for name in names if odd(rows[name])]:
            example = f"A name must end in the clip's; its first is {shown(theirs[0])}."
            raise UserError(
                f"{path} has {fault} for {counted(len(clips), 'clip')}: {listed(clips, 3)}. {example}"
            )
    X = X[[rows[name][0] for name in names]]
    if not (finite := np.isfinite(X).all(axis=1)).all():
        raise UserError(f"{path} has NaN or an infinity in the row of {shown(names[int(finite.argmin())])}.")
    return X
