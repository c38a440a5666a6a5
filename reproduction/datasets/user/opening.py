"""Opening a file, gzipped or not: its format, its bytes and its lines."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from reproduction.datasets.user import limits
from reproduction.errors import UserError

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
#: What a file that is not text probably is, by its suffix.
FOREIGN = {
    **dict.fromkeys((".xls", ".xlsx", ".xlsm", ".xlsb", ".ods"), "an Excel workbook or the like"),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "a pickle, which could run code"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "an image"),
    **dict.fromkeys((".h5", ".hdf5"), "an HDF5 file"),
    ".parquet": "a Parquet file",
    ".mat": "a MATLAB file",
}
LIBSVM_LINE = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*[-+.,\deE]+(?:[ \t]+(?:qid|\d+):[^\s:,;]+)+\s*(?:#|$)", re.M
)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked. A failure to read them inside the block becomes a ``UserError``."""
    try:
        if not path.is_file():
            what = "a folder" if path.is_dir() else "a pipe or a device"
            raise UserError(f"{path} is {what}, not a file." if path.exists() else f"{path} does not exist.")
        with path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
    except UnicodeError:
        if foreign := FOREIGN.get(path.suffix.lower()):
            raise UserError(f"{path} is {foreign}. Save the data as CSV, NPY or NPZ.") from None
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel, as 'CSV UTF-8').") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is truncated or damaged: {error}.") from None
    except RuntimeError as error:  # How zipfile refuses a password or an unknown compression.
        raise UserError(f"{path} is encrypted or packed in an unknown way: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from None


def lines(path: Path) -> Iterator[str]:
    """The lines of a text file, with their ends."""
    with opened(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig", newline="") as text:
        while line := text.readline(limits.MAX_LINE + 1):
            if "\0" in line:
                raise UnicodeError
            if len(line) > limits.MAX_LINE:
                raise UserError(f"{path} has a line of more than {limits.MAX_LINE:,} characters, the limit.")
            yield line


def batches(rows: Iterable[tuple[int, str]], most: int) -> Iterator[dict[int, str]]:
    """Rows of text by their line numbers, as many at a time as fit a block."""
    batch, size = {}, 0
    for number, text in rows:
        batch[number] = text
        size += len(text)
        if len(batch) >= most or size >= limits.BLOCK_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


def format_of(path: Path) -> str:
    """One of npy, npz, idx, libsvm and csv."""
    suffix = path.suffix.lower()
    with opened(path) as stream:
        head = stream.read(1 << 16)
    if not head:
        raise UserError(f"{path} is empty.")
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if len(head) > 3 and head[:2] == b"\0\0" and head[2] in IDX_TYPES and head[3]:
        return "idx"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")) and "Excel" not in FOREIGN.get(suffix, ""):
        return "npz"
    if suffix in (".json", ".jsonl", ".xml", ".html", ".arff", ".pdf"):
        raise UserError(f"{path} is in {suffix[1:].upper()} format. Save the data as CSV, NPY or NPZ.")
    if suffix in (".npy", ".npz"):
        raise UserError(f"{path} is truncated, or is not a NumPy file.")
    # The head may end inside a pair. A time of day after a tab looks like a pair too.
    whole = head if len(head) < 1 << 16 else head.rpartition(b" ")[0]
    table = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    return "libsvm" if not table and LIBSVM_LINE.search(whole.replace(b"\r", b"\n")) else "csv"


def check_text_size(path: Path, marks: str) -> None:
    """Refuse a training file that is too large, unparsed. Each of its values comes with one of ``marks``."""
    size = values = 0
    with opened(path) as stream:
        limits.check_training(path, size=path.stat().st_size)
        while size <= limits.MAX_TEXT_BYTES and (piece := stream.read(1 << 22)):
            size += len(piece)
            values += sum(piece.count(mark) for mark in marks.encode())
    limits.check_training(path, values=values, size=size)
