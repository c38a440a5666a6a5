"""Opening a file, gzipped or not: its format, its bytes and its lines."""

import gzip
import io
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Self, cast

from reproduction.datasets.user import limits
from reproduction.datasets.user.wording import shown
from reproduction.errors import UserError

IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
#: The formats that have named columns and text.
TABLES = ("csv", "workbook", "parquet")
WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")
#: What a file that is not text probably is, by its suffix.
FOREIGN = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), "a pickle, which could run code"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "an image"),
    **dict.fromkeys((".h5", ".hdf5"), "an HDF5 file"),
    ".mat": "a MATLAB file",
}
LIBSVM_LINE = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*[-+.,\deE]+(?:[ \t]+(?:qid|\d+):[^\s:,;]+)+\s*(?:#|$)", re.M
)


USUAL_ENCODINGS = "Excel saves CSV as cp1252 in western Europe and America, and Unicode text as utf-16."


@dataclass(frozen=True)
class Source:
    """A file, its format, and what the user said of it. Messages call it by its ``name``."""

    path: Path
    name: str
    kind: str
    encoding: str
    sheet: str | None = None
    date_order: str | None = None

    @classmethod
    def of(cls, path: Path, encoding: str) -> Self:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise UserError(f"--encoding {shown(encoding)} is not known. {USUAL_ENCODINGS}") from None
        return cls(path, str(path), format_of(path), encoding)

    def __str__(self) -> str:
        return self.name


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked. A failure to read them inside the block becomes a ``UserError``."""
    try:
        if not path.is_file():
            what = "a folder" if path.is_dir() else "a pipe or a device"
            raise UserError(f"{path} is {what}, not a file." if path.exists() else f"{path} does not exist.")
        with path.open("rb") as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is truncated or damaged: {error}.") from None
    except RuntimeError as error:  # How zipfile refuses a password or an unknown compression.
        raise UserError(f"{path} is encrypted or packed in an unknown way: {error}.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def _text(source: Source) -> Iterator[IO[str]]:
    try:
        with opened(source.path) as stream, io.TextIOWrapper(stream, source.encoding, newline="") as text:
            yield text
    except UnicodeError:
        if foreign := FOREIGN.get(source.path.suffix.lower()):
            raise UserError(f"{source} is {foreign}. Save the data as CSV, NPY or NPZ.") from None
        advice = f"Save it as UTF-8, or name its encoding with --encoding. {USUAL_ENCODINGS}"
        raise UserError(f"{source} is not {source.encoding.upper()} text. {advice}") from None


def lines(source: Source) -> Iterator[str]:
    """The lines of a text file, with their ends and without a byte-order mark."""
    with _text(source) as text:
        while line := text.readline(limits.MAX_LINE + 1):
            if "\0" in line:
                raise UnicodeError
            if len(line) > limits.MAX_LINE:
                raise UserError(
                    f"{source} has a line of more than {limits.MAX_LINE:,} characters, the limit."
                )
            yield line.removeprefix("\ufeff")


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
    """One of npy, npz, idx, libsvm and the ``TABLES``."""
    suffix = path.suffix.lower()
    with opened(path) as stream:
        head = stream.read(1 << 16)
    if not head:
        raise UserError(f"{path} is empty.")
    if head.startswith(b"\x93NUMPY"):
        return "npy"
    if len(head) > 3 and head[:2] == b"\0\0" and head[2] in IDX_TYPES and head[3]:
        return "idx"
    if {".parquet", ".pq"} & {suffix.lower() for suffix in path.suffixes} and suffix != ".csv":
        return "parquet"
    if suffix in WORKBOOKS and head.startswith((b"PK", b"\xd0\xcf")):  # Some programs export text as .xls.
        return "workbook"
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return "npz"
    if suffix in (".json", ".jsonl", ".xml", ".html", ".arff", ".pdf"):
        raise UserError(f"{path} is in {suffix[1:].upper()} format. Save the data as CSV, NPY or NPZ.")
    if suffix in (".npy", ".npz"):
        raise UserError(f"{path} is truncated, or is not a NumPy file.")
    # The head may end inside a pair. A time of day after a tab looks like a pair too.
    whole = head if len(head) < 1 << 16 else head.rpartition(b" ")[0]
    table = {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}
    return "libsvm" if not table and LIBSVM_LINE.search(whole.replace(b"\r", b"\n")) else "csv"


def check_text_size(source: Source, marks: str, skip: int = 0) -> None:
    """Refuse a training file that is too large, unparsed. Each of its values comes with one of ``marks``.

    Its rows are the filled lines after the first ``skip``.
    """
    size = values = ends = rows = 0
    with opened(source.path) as stream:
        limits.check_training(source, size=source.path.stat().st_size)
        while piece := stream.read(1 << 22):
            size, ends = size + len(piece), ends + max(piece.count(b"\n"), piece.count(b"\r"))
            values += sum(piece.count(mark) for mark in marks.encode())
            limits.check_training(source, values=values, size=size)
    if ends >= limits.MAX_ROWS:
        with _text(source) as text:
            deque(islice(text, skip), maxlen=0)
            while block := text.read(1 << 22) + text.readline(limits.MAX_LINE):
                rows += re.subn(r"[^\s,;|][^\r\n]*", "", block)[1]
                limits.check_training(source, rows=rows)
