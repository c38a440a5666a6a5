"""Finished work on disk, so that a repeated or interrupted command goes on from it."""

import hashlib
import inspect
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.files import atomic
from reproduction.report.provenance import library_versions

FORMAT_VERSION = 1
Result = dict[str, np.ndarray]


@cache
def code_version(task: Callable[..., Any]) -> str:
    """A hash of what decides a task's result: its own module, the models, the search and the libraries."""
    package = Path(__file__).parents[1]
    sources = sorted(path for part in ("models", "search") for path in (package / part).glob("*.py"))
    sources += [package / "models" / "thin.hpp", Path(inspect.getfile(task))]
    libraries = library_versions("pytensor", "numpy", "scipy", "scikit-learn", "numba")
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources)) + str(libraries).encode()).hexdigest()


class Store:
    """One NPZ file, with no pickle in it, for each finished task."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def key(self, task: Callable[..., Any], description: Mapping[str, Any]) -> str:
        text = json.dumps([FORMAT_VERSION, code_version(task), task.__name__, description], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def load(self, key: str) -> Result | None:
        """The stored result, or None if it is missing or damaged and has to be computed."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as stream, np.load(stream) as stored:
                return {name: stored[name] for name in stored.files if name != "format_version"}
        except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error):
            return None

    def save(self, key: str, result: Mapping[str, Any]) -> None:
        with atomic(self.folder / f"{key}.npz") as scratch:
            np.savez_compressed(scratch, format_version=FORMAT_VERSION, **result)
