"""The user's own corpus: speaker/label/clip, where a clip is a video or a folder of frames."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

import lbptop
from reproduction.datasets.lips.corpus import MIN_CLASSES, MIN_SPEAKERS
from reproduction.datasets.lips.layout import Layout, Recording, Scan
from reproduction.datasets.lips.tree import printable, relative
from reproduction.errors import UserError

EXAMPLE = "SPEAKER/LABEL/CLIP.mp4 or SPEAKER/LABEL/CLIP/001.png"


def scan(files: Sequence[Path], top: Path) -> Scan:
    homes: dict[Path, dict[Path, tuple[Path, ...]]] = defaultdict(dict)
    for path, frames in _clips(files).items():
        if len(path.parts) - len(top.parts) >= 3:
            homes[path.parents[2]][path] = frames
    if not homes:
        return Scan()
    clips = homes[_home(homes, top)]
    speakers = _names(path.parents[1] for path in clips)
    labels = _names(path.parent for path in clips)
    found = Scan()
    for path, frames in clips.items():
        utterance = speakers[path.parents[1]], labels[path.parent], path.name if frames else path.stem
        found.recordings.append(Recording(*utterance, path, "detect", images_inside=frames))
    return found


def _clips(files: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """Each video, and each folder of images with its frames. Images beside other clips are not frames."""
    videos = [path for path in files if path.suffix.lower() in lbptop.VIDEO_SUFFIXES]
    images = defaultdict(list)
    for path in files:
        if path.suffix.lower() in lbptop.IMAGE_SUFFIXES:
            images[path.parent].append(path)
    above = {parent for path in (*videos, *images) for parent in path.parents}
    folders = {folder: tuple(frames) for folder, frames in images.items() if folder not in above}
    return dict.fromkeys(videos, ()) | folders


def _home(homes: Mapping[Path, Collection[Path]], top: Path) -> Path:
    """The folder of the speakers' folders. Two that could each be the corpus are not guessed between."""
    complete = [home for home in homes if len({p.parents[1].name for p in homes[home]}) >= MIN_SPEAKERS]
    complete = [home for home in complete if len({p.parent.name for p in homes[home]}) >= MIN_CLASSES]
    if top in complete:
        return top
    if len(complete) > 1:
        names = ", ".join(relative(home, top) for home in complete)
        doubt = f"{top} holds several corpora ({names}), or its clips lie a folder too deep."
        raise UserError(f"{doubt} Point --data-dir at one folder that holds {EXAMPLE}.")
    return max(complete or homes, key=lambda home: len(homes[home]))


def _names(folders: Iterable[Path]) -> dict[Path, str]:
    """Each folder's name. Those that differ only in case, outer spaces or the coding of accents are one."""
    names: dict[Path, str] = {}
    spellings: dict[str, str] = {}
    siblings: dict[tuple[Path, str], Path] = {}
    for folder in folders:
        name = unicodedata.normalize("NFC", printable(folder.name)).strip()
        names[folder] = spellings.setdefault(name.casefold(), name)
        if (twin := siblings.setdefault((folder.parent, names[folder]), folder)) != folder:
            raise UserError(f"{twin} and {folder} differ only in spelling. Merge them, or rename one.")
    return names


LAYOUT = Layout(
    title="Folder of clips",
    scan=scan,
    example=EXAMPLE,
    advice="Give each speaker a folder, with a folder of clips for each label, and pass --data-dir.",
)
