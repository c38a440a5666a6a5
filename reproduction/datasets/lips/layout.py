"""What the module of each corpus provides: the rule that turns a list of files into utterances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Recording:
    """One copy of an utterance, which ``speaker``, ``label`` and ``repeat`` identify.

    It is the file or folder ``path``, or else ``frames``, which ``path`` then only names.
    ``mouth`` is None where the file could not be opened to tell a face from a crop.
    """

    speaker: str
    label: str
    repeat: str
    path: Path
    mouth: str | None
    frames: tuple[Path, ...] = ()
    images_inside: tuple[Path, ...] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        return self.frames or self.images_inside or (self.path,)


@dataclass
class Scan:
    """The recordings among some files, and the reasons for passing over others on purpose."""

    recordings: list[Recording] = field(default_factory=list)
    passed_over: dict[Path, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    """How one corpus is delivered.

    ``scan`` takes the files and the folder that was searched. ``archive`` is a pattern for the names of
    archives worth unpacking. ``preferred`` wins where faces and crops hold equally many utterances.
    """

    title: str
    scan: Callable[[Sequence[Path], Path], Scan]
    example: str
    advice: str
    classes: tuple[str, ...] = ()
    archive: str | None = None
    published: tuple[int, int, int] | None = None
    preferred: str = "cropped"
