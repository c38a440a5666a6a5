"""The files under a folder, the clips among them, and the speaker and label that their folders give."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lbptop._images import IMAGE_SUFFIXES
from lbptop._sources import VIDEO_SUFFIXES

MAX_DEPTH = 10
MAX_ENTRIES = 1_000_000
STRAYS = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


class TreeError(ValueError):
    """A folder is too large, or its clips cannot be told apart."""


@dataclass
class Tree:
    """The files under a folder, and the folders that were not searched, each with the reason."""

    files: list[Path] = field(default_factory=list)
    closed: dict[Path, str] = field(default_factory=dict)


def is_stray(name: str) -> bool:
    """Whether a file or folder is hidden, or was left by a file manager."""
    return name.startswith(".") or name.lower() in STRAYS


def walk(top: Path, skip: Path | None = None) -> Tree:
    """List ``top`` in natural order, without strays or the folder ``skip``. Links are followed once."""
    tree, entries = Tree(), 0
    seen = {skip.resolve()} if skip else set()

    def refused(error: OSError) -> None:
        tree.closed[Path(error.filename)] = f"folder cannot be read ({error.strerror})"

    for place, folders, names in os.walk(top, onerror=refused, followlinks=True):
        folder = Path(place)
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            raise TreeError(f"{top} holds over {MAX_ENTRIES:,} files. Name a folder nearer to the clips.")
        if (real := folder.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted((name for name in folders if not is_stray(name)), key=natural)
        if len(folder.parts) - len(top.parts) == MAX_DEPTH:
            tree.closed |= {folder / name: f"over {MAX_DEPTH} folders deep" for name in folders}
            folders.clear()
        tree.files += [folder / name for name in sorted(names, key=natural) if not is_stray(name)]
    return tree


def natural(text: str) -> tuple[list[str | int], str]:
    """A sort key that ignores case and puts 2 before 10."""
    parts = re.split(r"(\d+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def printable(name: str) -> str:
    """A file name that can be written as UTF-8, whatever its bytes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def relative(path: Path, root: Path) -> str:
    """``path`` from ``root``, spelled the same on every system."""
    return printable(path.relative_to(root).as_posix())


def clips_among(files: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """Each video, and each folder of images with its frames. Images beside other clips are not frames."""
    videos = [path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]
    images = defaultdict(list)
    for path in files:
        if path.suffix.lower() in IMAGE_SUFFIXES:
            images[path.parent].append(path)
    above = {parent for path in (*videos, *images) for parent in path.parents}
    folders = {folder: tuple(frames) for folder, frames in images.items() if folder not in above}
    return dict.fromkeys(videos, ()) | folders


def names_of(folders: Iterable[Path]) -> dict[Path, str]:
    """Each folder's name. Those that differ only in case, outer spaces or the coding of accents are one."""
    names: dict[Path, str] = {}
    spellings: dict[str, str] = {}
    siblings: dict[tuple[Path, str], Path] = {}
    for folder in folders:
        name = unicodedata.normalize("NFC", printable(folder.name)).strip()
        names[folder] = spellings.setdefault(name.casefold(), name)
        if (twin := siblings.setdefault((folder.parent, names[folder]), folder)) != folder:
            raise TreeError(f"{twin} and {folder} differ only in spelling. Merge them, or rename one.")
    return names


class Place(NamedTuple):
    """A clip, with the names of the two folders above it as far as they lie inside its tree."""

    path: str
    speaker: str = ""
    label: str = ""


def placed(name: str) -> list[Place]:
    """The clips of a tree. A video, a folder of frames, or anything that is no tree stands for itself."""
    top = Path(name)
    if not name or not os.path.isdir(name):  # noqa: PTH112  (Path.is_dir raises where a parent is closed)
        return [Place(name)]
    files = walk(top).files
    beside = sum(path.parent == top and path.suffix.lower() in IMAGE_SUFFIXES for path in files)
    depths = {path: len(path.parts) - len(top.parts) for path in clips_among(files)}
    # Frames may have a folder of thumbnails or a video beside them, and clips may have some pictures.
    if not depths or beside > max(2, len(depths)):
        return [Place(name)]
    speakers, labels = (
        names_of(path.parents[up] for path in depths if depths[path] > up + 1) for up in (1, 0)
    )
    paths = sorted(depths, key=lambda path: natural(str(path)))
    return [
        Place(str(path), speakers.get(path.parent.parent, ""), labels.get(path.parent, "")) for path in paths
    ]
