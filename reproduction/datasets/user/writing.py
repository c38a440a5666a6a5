"""Writing features or labels as they come, to CSV, TSV, NPY or NPZ."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.lib import format as npy

from reproduction.errors import UserError, WriteError
from reproduction.files import atomic

SEPARATORS = {".csv": ",", ".tsv": "\t"}
FORMULA = re.compile(r"\s*[-+=@].|[\t\r]", re.S)
PLAIN_NUMBER = re.compile(r"[-+](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
#: A spreadsheet may split at any of these, whatever the file's own separator.
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^$')

Blocks = Iterable[tuple[Mapping[str, np.ndarray], np.ndarray]]


def check_output(path: Path | str) -> None:
    """Refuse a path that ``write_rows`` cannot write."""
    if Path(path).is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    if Path(path).suffix.lower() not in (*SEPARATORS, ".npy", ".npz"):
        raise UserError(f"Cannot tell which format to write {path} in. End it in .csv, .tsv, .npy or .npz.")


def write_rows(path: Path | str, names: Sequence[str], blocks: Blocks, *, key: str) -> int:
    """Write the blocks atomically, and return the number of rows.

    A block is its ID columns by name, and a 2-D array of floats or of text with a column for each of
    ``names``. ``key`` is that array's name in an NPZ file. An NPY file has no room for the IDs.
    """
    check_output(path)
    suffix = Path(path).suffix.lower()
    try:
        with atomic(Path(path)) as scratch:
            rest, nothing = iter(blocks), (dict[str, np.ndarray](), np.empty((0, len(names)), np.float32))
            blocks = chain([next(rest, nothing)], rest)  # Without rows, the file still has a header.
            if suffix in SEPARATORS:
                return _write_table(scratch, names, blocks, SEPARATORS[suffix])
            return _write_arrays(scratch, blocks, key if suffix == ".npz" else None)
    except WriteError as error:
        raise UserError(str(error)) from None


def _id_names(ids: Collection[str], taken: Collection[str]) -> list[str]:
    """The IDs' names, changed where the output has the same."""
    names: list[str] = []
    for name in ids:
        while name in taken or name in names:
            name += "_id"
        names.append(name)
    return names


def _cell(text: str) -> str:
    if FORMULA.match(text) and not PLAIN_NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _write_table(path: Path, names: Sequence[str], blocks: Blocks, separator: str) -> int:
    count = 0
    template = separator.join(["%.9g"] * len(names))  # Nine digits give back the same float32.
    with path.open("w", encoding="utf-8", newline="") as file:
        for ids, values in blocks:
            if not file.tell():
                file.write(separator.join(map(_cell, [*_id_names(ids, names), *names])) + "\n")
            texts = [*ids.values(), *(() if values.dtype.kind == "f" else values.T)]
            columns = [list(map(cache(_cell), column.tolist())) for column in texts]
            if values.dtype.kind == "f":
                columns.append([template % tuple(row.tolist()) for row in values])
            file.write("\n".join([*map(separator.join, zip(*columns, strict=True)), ""]))
            count += len(values)
    return count


def _write_arrays(path: Path, blocks: Blocks, key: str | None) -> int:
    """An NPZ file, or without ``key`` an NPY file.

    The blocks wait on disk, since an array's header needs the number of rows and the longest text.
    """
    rows, dtypes = 0, defaultdict[str, list[np.dtype]](list)
    with ExitStack() as stack:
        spools = defaultdict[str, IO[bytes]](lambda: stack.enter_context(TemporaryFile(dir=path.parent)))
        for ids, values in blocks:
            values = values[:, 0] if values.shape[1] == 1 and values.dtype != np.float32 else values
            values = values if values.dtype.kind == "f" else values.astype(str)
            texts = zip(_id_names(ids, [key]), ids.values(), strict=True) if key else ()
            for name, array in [
                (key or "", values),
                *((name, np.asarray(text, str)) for name, text in texts),
            ]:
                np.save(spools[name], array, allow_pickle=False)
                dtypes[name].append(array.dtype)
            rows += len(values)
        archive = stack.enter_context(zipfile.ZipFile(path, "w")) if key else None
        for name, spool in spools.items():
            dtype, shape = np.result_type(*set(dtypes[name])), () if key and name != key else values.shape[1:]
            spool.seek(0)
            with archive.open(f"{name}.npy", "w", force_zip64=True) if archive else path.open("wb") as out:
                npy.write_array_header_1_0(
                    out, {"descr": dtype.str, "fortran_order": False, "shape": (rows, *shape)}
                )
                for _ in dtypes[name]:
                    out.write(npy.read_array(spool).astype(dtype, copy=False).tobytes())
    return rows
