"""Computed work on disk, so that a repeated or interrupted command goes on from it."""

import hashlib
import inspect
import json
import threading
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pooch

import lbptop
import reproduction
from reproduction.errors import UserError, WriteError
from reproduction.files import atomic, digest, sha256
from reproduction.running.codec import decode, encode
from reproduction.running.provenance import LIBRARIES, library_versions

FORMAT_VERSION = 2
T = TypeVar("T")
#: NumPy reads an array's header with ``ast``, which threads cannot share in early Python 3.11 (gh-106905).
_READING = threading.Lock()


def cache_folder() -> Path:
    """The user's cache folder, or ``$REPRODUCTION_CACHE``."""
    return pooch.create(pooch.os_cache("pso-msda"), "", env="REPRODUCTION_CACHE").abspath


@cache
def code_version() -> str:
    """A hash of every source file of both packages, at any depth, and of the libraries' versions."""
    sources = {
        path.relative_to(package.parent).as_posix(): sha256(path)
        for package in (Path(reproduction.__file__).parent, Path(lbptop.__file__).parent)
        for path in package.rglob("[!.]*")
        if path.suffix in (".py", ".hpp")
    }
    return key_of(sources, library_versions(*LIBRARIES))


@cache
def _function_key(function: Callable[..., Any]) -> list[str]:
    """The function's own file counts too, since it may lie outside the packages."""
    if "<" in function.__qualname__:
        raise TypeError(f"{function.__qualname__} must stand at the top of its module to be a task.")
    return [code_version(), sha256(Path(inspect.getfile(function))), function.__qualname__]


def key_of(*parts: object) -> str:
    """A name for settings and arrays by their content, and for functions by all the code they can run."""
    plain = encode([FORMAT_VERSION, *parts], lambda one: _function_key(one) if callable(one) else digest(one))
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Store:
    """One NPZ file, with no pickle in it, for each key."""

    folder: Path

    def holds_work(self) -> bool:
        return any(self.folder.glob("*.npz"))

    def load(self, key: str, kind: Any) -> Any:
        """The stored ``kind``, or None if it is missing or damaged and has to be computed."""
        try:
            with (
                _READING,
                (self.folder / f"{key}.npz").open("rb") as stream,
                np.lib.npyio.NpzFile(stream) as stored,
            ):
                return decode(kind, json.loads(bytes(stored["header"]))[key], stored.__getitem__)
        except (OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error):
            return None

    def save(self, key: str, value: object) -> None:
        arrays: list[np.ndarray] = []

        def set_aside(array: np.ndarray) -> str:
            arrays.append(array)
            return f"arr_{len(arrays) - 1}"

        header = json.dumps({"format_version": FORMAT_VERSION, key: encode(value, set_aside)})
        try:
            with atomic(self.folder / f"{key}.npz") as scratch:
                np.savez_compressed(scratch, *arrays, header=np.frombuffer(header.encode(), np.uint8))
        except WriteError as error:
            raise UserError(f"Cannot write to the cache in {self.folder}: {error.strerror}.") from None

    def remembered(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """What is stored under ``key``, which is computed first if need be."""
        if (value := self.load(key, kind)) is None:
            self.save(key, value := compute())
        return value
