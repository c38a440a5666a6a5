"""NPY, NPZ and IDX files: an array's header first, then its rows a few at a time."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy

from reproduction.datasets.user import limits
from reproduction.datasets.user.opening import IDX_TYPES, format_of, opened
from reproduction.datasets.user.schema import fold
from reproduction.datasets.user.wording import listed, shown
from reproduction.errors import UserError

NUMERIC = "biuf"


@dataclass(frozen=True)
class Array:
    """An array in a file. ``stream`` stands at its first value, and ``where`` names it in messages."""

    where: str
    stream: IO[bytes]
    shape: tuple[int, ...]
    dtype: np.dtype
    fortran: bool = False

    @property
    def width(self) -> int:
        return prod(self.shape[1:])

    def blocks(self, most: int) -> Iterator[np.ndarray]:
        """The rows, flattened, up to ``most`` at a time."""
        if self.dtype.hasobject:
            raise UserError(
                f"{self.where} holds Python objects, which could run code when loaded. "
                "Save it with .astype(float) or .astype(str)."
            )
        if self.fortran:
            yield from self._mapped(most)
            return
        for start in range(0, self.shape[0], most):
            size = min(most, self.shape[0] - start) * self.width * self.dtype.itemsize
            data = self.stream.read(size)
            self._require(len(data) == size)
            yield np.frombuffer(data, self.dtype).reshape(-1, self.width)
        if self.stream.read(1):  # Reaching the end also verifies the checksum of a packed file.
            raise UserError(f"{self.where} holds more than the array of shape {self.shape} in its header.")

    def _mapped(self, most: int) -> Iterator[np.ndarray]:
        """An array stored column by column needs a memory map, and so a plain file."""
        with ExitStack() as stack:
            file, offset = self.stream, self.stream.tell()
            if not hasattr(file, "raw"):
                file, offset = stack.enter_context(tempfile.TemporaryFile()), 0
                shutil.copyfileobj(self.stream, file)
            self._require(file.seek(0, 2) - offset >= prod(self.shape) * self.dtype.itemsize)
            values = np.memmap(file, self.dtype, "r", offset, self.shape, "F")  # type: ignore[call-overload]
            for start in range(0, len(values), most):
                yield np.array(values[start : start + most], order="C").reshape(-1, self.width)

    def _require(self, complete: bool) -> None:
        if not complete:
            raise UserError(f"{self.where} is truncated: it is too short for its shape, {self.shape}.")


@contextmanager
def open_arrays(path: Path) -> Iterator[dict[str, Array]]:
    """The arrays of an NPZ file by name, or the one of an NPY or IDX file under an empty name."""
    with opened(path) as stream, ExitStack() as stack:
        if (kind := format_of(path)) != "npz":
            yield {"": _array(str(path), stream, kind)}
            return
        archive = stack.enter_context(zipfile.ZipFile(stream))
        members = {name[:-4]: name for name in archive.namelist() if name.endswith(".npy")}
        if not members:
            raise UserError(f"{path} is a ZIP archive with no NumPy array. Unpack it, or save it as CSV.")
        yield {
            key: _array(f"{path} (array {shown(key)})", stack.enter_context(archive.open(name)), "npy")
            for key, name in members.items()
        }


def _array(where: str, stream: IO[bytes], kind: str) -> Array:
    try:
        if kind == "idx":
            _, _, code, dimensions = stream.read(4)
            sizes = np.frombuffer(stream.read(4 * dimensions), ">u4", dimensions)
            return Array(where, stream, tuple(sizes.tolist()), np.dtype(IDX_TYPES[code]))
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = read(stream)
        if min(shape, default=0) < 0 or not dtype.itemsize:
            raise ValueError
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise UserError(f"{where} is truncated or damaged: its header cannot be read.") from None
    return Array(where, stream, shape, dtype, fortran)


def named(arrays: dict[str, Array], name: str) -> str | None:
    """The key of the array of this name, in any letter case."""
    return name if name in arrays else next((key for key in arrays if fold(key) == fold(name)), None)


def contents(arrays: dict[str, Array]) -> str:
    return listed([f"{shown(name)} {array.shape}" for name, array in arrays.items()])


def matrix(path: Path, arrays: dict[str, Array]) -> Array:
    """The array that holds the features."""
    keys = [key for name in ("", "features", "X") if (key := named(arrays, name)) is not None][:1]
    keys = keys or [
        key for key, array in arrays.items() if len(array.shape) > 1 and array.dtype.kind in NUMERIC
    ]
    if len(keys) != 1:
        if "indptr" in arrays:
            raise UserError(f"{path} holds a SciPy sparse matrix. Save it in LIBSVM format, or dense.")
        raise UserError(
            f"{path} does not have exactly one matrix of numbers. Call the one to use 'features' or 'X'; "
            f"arrays of Python objects are never loaded. It holds {contents(arrays)}."
        )
    array = arrays[keys[0]]
    if array.dtype.kind not in NUMERIC + "O":
        raise UserError(
            f"{array.where} holds {shown(str(array.dtype))}, not real numbers. Use CSV for a table."
        )
    if len(array.shape) < 2:
        raise UserError(
            f"{array.where} has the shape {array.shape}, not rows and columns. If it holds labels, give it "
            "as --labels; if one row, reshape it to (1, -1)."
        )
    if not prod(array.shape):
        raise UserError(f"{array.where} is empty: its shape is {array.shape}.")
    limits.check_columns(path, array.width)
    return array
