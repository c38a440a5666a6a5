"""The files that the command writes."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from lbptop._batch import Settings
from lbptop._errors import naming

FORMAT_VERSION = 1


def check_output(path: Path, suffix: str, inputs: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot be written or that would spoil an input."""
    if path.suffix.lower() != suffix:
        raise ValueError(f"{path}: the name of this output must end in {suffix}.")
    if path.is_dir():
        raise ValueError(f"{path}: this is a folder; name a file.")
    taken = {os.path.realpath(name) for name in inputs}
    if os.path.realpath(path) in taken:
        raise ValueError(f"{path}: this is also an input; choose another name.")
    if suffix == ".png" and os.path.realpath(path.parent) in taken:
        raise ValueError(f"{path}: the sheet would lie among a clip's frames; choose another folder.")
    with naming(f"{path}: cannot be written", ValueError, end="."):
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces ``path`` only if the block succeeds."""
    scratch = path.with_name(f".lbptop-{os.urandom(6).hex()}")
    with naming(f"{path}: cannot be written", ValueError, end="."):
        try:
            with scratch.open("xb") as stream:
                yield stream
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def write_features(
    path: Path,
    features: NDArray[np.float32],
    names: Sequence[str],
    lengths: Sequence[int],
    settings: Settings,
    skipped: Sequence[tuple[str, str]],
) -> None:
    """An NPZ of plain arrays, which loads without pickle. ``skipped`` holds (name, cause)."""
    with atomic(path) as stream:
        np.savez(
            stream,
            format_version=FORMAT_VERSION,
            features=features,
            names=np.array(names, str),
            lengths=np.array(lengths, np.int64),
            settings=json.dumps(asdict(settings)),
            skipped=np.array([name for name, _ in skipped], str),
            skipped_reasons=np.array([cause for _, cause in skipped], str),
        )
