"""Writing files so that an interruption never leaves half of one."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.errors import UserError, WriteError

MAX_JSON_BYTES = 100_000_000


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Name ``path`` in the error of a write that fails in the block."""
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        cause = error.strerror or f"the disk is full, or the file too large ({error})"
        raise WriteError(error.errno, cause, str(path)) from error


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces ``path`` if the block succeeds."""
    scratch = path.with_name(f".{path.stem}.{os.urandom(6).hex()}{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with Unix line ends, atomically."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


@contextmanager
def reading_json(path: Path, version: int, complaint: str) -> Iterator[Any]:
    """Yield a document of at most this format ``version``. ``complaint`` has {} for what is amiss."""
    try:
        if path.stat().st_size > MAX_JSON_BYTES:
            raise ValueError(f"it is larger than {MAX_JSON_BYTES:,} bytes")
        document = json.loads(path.read_bytes())
        if document["format_version"] > version:
            raise ValueError(f"its format version is above {version}")
        yield document
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(cause.join(complaint.rsplit("{}", 1))) from None


def require_writable(folder: Path, flag: str = "--out") -> None:
    """Create ``folder`` and prove that it takes a file, so that no run ends unable to save."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UserError(f"Cannot write to {folder}: {error.strerror}. Choose another with {flag}.") from None


def sha256(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def digest(*arrays: np.ndarray) -> str:
    """The SHA-256 of some arrays' types, shapes and values."""
    result = hashlib.sha256()
    for array in arrays:
        result.update(f"{array.dtype.str}{array.shape}".encode())
        result.update(np.ascontiguousarray(array).view(np.uint8).data)
    return result.hexdigest()
