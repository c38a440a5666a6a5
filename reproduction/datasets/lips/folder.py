"""The user's own corpus: speaker/label/clip, where a clip is a video or a folder of frames."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lbptop.tree import clips_among, names_of, relative
from reproduction.datasets.lips.corpus import MIN_CLASSES, MIN_SPEAKERS
from reproduction.datasets.lips.layout import Layout, Recording, Scan
from reproduction.errors import UserError

EXAMPLE = "SPEAKER/LABEL/CLIP.mp4 or SPEAKER/LABEL/CLIP/001.png"


def scan(files: Sequence[Path], top: Path) -> Scan:
    homes: dict[Path, dict[Path, tuple[Path, ...]]] = defaultdict(dict)
    for path, frames in clips_among(files).items():
        if len(path.parts) - len(top.parts) >= 3:
            homes[path.parents[2]][path] = frames
    if not homes:
        return Scan()
    clips = homes[_home(homes, top)]
    speakers = names_of(path.parents[1] for path in clips)
    labels = names_of(path.parent for path in clips)
    found = Scan()
    for path, frames in clips.items():
        utterance = speakers[path.parents[1]], labels[path.parent], path.name if frames else path.stem
        found.recordings.append(Recording(*utterance, path, "detect", images_inside=frames))
    return found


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


LAYOUT = Layout(
    title="Folder of clips",
    scan=scan,
    example=EXAMPLE,
    advice="Give each speaker a folder, with a folder of clips for each label, and pass --data-dir.",
)
