"""Listing the files under a folder, and naming and ordering them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from reproduction.errors import UserError

MAX_DEPTH = 10
MAX_ENTRIES = 1_000_000
STRAYS = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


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
            raise UserError(f"{top} holds over {MAX_ENTRIES:,} files. Point --data-dir nearer to the corpus.")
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
