"""One clip of any corpus as grey mouth frames of one size."""

import stat
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import lbptop
from reproduction.datasets.lips import avletters
from reproduction.datasets.lips.corpus import Clip
from reproduction.datasets.lips.tree import walk
from reproduction.files import digest, sha256

SIZE = (60, 80)
MAX_CLIP_BYTES = 4 * 2**30


def read_mouth(clip: Clip, mouth: str) -> np.ndarray:
    """(frames, 60, 80) uint8. A bad clip raises ``lbptop.ClipError``."""
    source = clip.source
    if isinstance(source, Path) and source.suffix.lower() == avletters.SUFFIX:
        source = avletters.read_mat(source)
    return lbptop.read_clip(source, mouth=mouth, size=SIZE)


def contents(clip: Clip) -> list[str]:
    """The names and hashes of what ``read_mouth`` would read."""
    if isinstance(clip.source, np.ndarray):
        return [digest(clip.source)]
    hashes, total = [], 0
    for path in _files(clip.source):
        try:
            status = path.stat()
            total += status.st_size
            if not stat.S_ISREG(status.st_mode):
                raise lbptop.ClipError(f"{path}: it is not a plain file")
            if total > MAX_CLIP_BYTES:
                raise lbptop.ClipError(f"it is over {MAX_CLIP_BYTES / 2**30:.0f} GiB; cut it into utterances")
            hashes += [path.name, sha256(path)]
        except OSError as error:
            raise lbptop.ClipError(f"{path}: {error.strerror}") from None
    return hashes


def _files(source: Path | tuple[Path, ...]) -> Sequence[Path]:
    if isinstance(source, tuple):
        return source
    inside = [path for path in walk(source).files if path.suffix.lower() in lbptop.IMAGE_SUFFIXES]
    return inside or [source]
