"""Writing features or labels as they come, to CSV, TSV, NPY or NPZ."""

import re
import tempfile
import zipfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from reproduction.errors import UserError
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

    A block is its ID columns by name, and a 2-D array of float32 or of text with a column for each of
    ``names``. ``key`` is that array's name in an NPZ file. An NPY file has no room for the IDs.
    """
    check_output(path)
    suffix = Path(path).suffix.lower()
    try:
        with atomic(Path(path)) as scratch:
            if suffix in SEPARATORS:
                return _write_table(scratch, names, blocks, SEPARATORS[suffix])
            return _write_arrays(scratch, len(names), blocks, key if suffix == ".npz" else None)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror or error}.") from None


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
    def line(cells: Iterable[str]) -> str:
        return separator.join(cells) + "\n"

    count = 0
    template = separator.join(["%.9g"] * len(names))  # Nine digits give back the same float32.
    with path.open("w", encoding="utf-8", newline="") as file:
        for ids, values in blocks:
            if not file.tell():
                file.write(line(map(_cell, [*_id_names(ids, names), *names])))
            for row, *texts in zip(values, *ids.values(), strict=True):
                cells = [template % tuple(row.tolist())] if values.dtype.kind == "f" else map(_cell, row)
                file.write(line([*map(_cell, texts), *cells]))
            count += len(values)
        if not file.tell():
            file.write(line(map(_cell, names)))
    return count


class _Spool:
    """An array gathered on disk, since its header needs the number of rows and the longest text."""

    def __init__(self, file: IO[bytes], first: np.ndarray) -> None:
        self.file, self.dtype, self.shape, self.rows, self.blocks = file, first.dtype, first.shape[1:], 0, 0

    def add(self, values: np.ndarray) -> None:
        np.save(self.file, values, allow_pickle=False)
        self.dtype = np.promote_types(self.dtype, values.dtype)
        self.rows, self.blocks = self.rows + len(values), self.blocks + 1

    def copy(self, out: IO[bytes]) -> None:
        header = {"descr": self.dtype.str, "fortran_order": False, "shape": (self.rows, *self.shape)}
        npy.write_array_header_1_0(out, header)
        self.file.seek(0)
        for _ in range(self.blocks):
            out.write(npy.read_array(self.file).astype(self.dtype, copy=False).tobytes())


def _write_arrays(path: Path, width: int, blocks: Blocks, key: str | None) -> int:
    """An NPZ file, or without ``key`` an NPY file."""
    main = key or ""
    spools: dict[str, _Spool] = {}
    with ExitStack() as stack:

        def add(name: str, values: np.ndarray) -> None:
            if name not in spools:
                spools[name] = _Spool(stack.enter_context(tempfile.TemporaryFile(dir=path.parent)), values)
            spools[name].add(values)

        for ids, values in blocks:
            if values.dtype.kind != "f":
                values = (values[:, 0] if width == 1 else values).astype(str)
            add(main, values)
            if key is not None:
                for name, texts in zip(_id_names(ids, [key]), ids.values(), strict=True):
                    add(name, np.asarray(texts, str))
        if not spools:
            add(main, np.empty((0, width), np.float32))
        if key is None:
            spools[main].copy(stack.enter_context(path.open("wb")))
        else:
            archive = stack.enter_context(zipfile.ZipFile(path, "w"))
            for name, spool in spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    spool.copy(member)
    return spools[main].rows
