"""Arrays kept on disk, one a file: a SHA-256 of the format, key and contents, then the array as NPY."""

import hashlib
import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from reproduction.errors import UserError
from reproduction.files import atomic

FORMAT_VERSION = 1
FOLDER = "lip-corpora"
SEAL_BYTES = hashlib.sha256().digest_size


def key_of(*parts: object) -> str:
    """A file name that stands for ``parts``, which are JSON values or NumPy's equivalents."""
    text = json.dumps([FORMAT_VERSION, *parts], sort_keys=True, default=lambda x: np.asarray(x).tolist())
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def remembered(folder: Path, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
    """The array stored under ``key``. One that is missing or damaged is computed and stored."""
    path = folder / f"{key}.v{FORMAT_VERSION}"
    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:SEAL_BYTES] == _seal(path, stored[SEAL_BYTES:]):
            return np.load(io.BytesIO(stored[SEAL_BYTES:]), allow_pickle=False)
    array, contents = compute(), io.BytesIO()
    np.save(contents, array, allow_pickle=False)
    with writing(folder), atomic(path) as scratch:
        scratch.write_bytes(_seal(path, contents.getvalue()) + contents.getvalue())
    return array


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turn a failed write into a message."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write to the cache in {folder}: {error.strerror}.") from None


def _seal(path: Path, contents: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + contents).digest()
