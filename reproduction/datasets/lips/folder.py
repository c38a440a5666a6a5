"""The user's own corpus: speaker/label/clip, where a clip is a video or a folder of frames."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import lbptop
from lbptop.tree import clips_among, names_of, natural, placed, relative
from reproduction.datasets.lips.corpus import MIN_CLASSES, MIN_SPEAKERS, Clip, Corpus, require_enough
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


def own_corpus(top: Path) -> Corpus:
    """A tree of LABEL/CLIP, with or without speakers above."""
    places = placed(str(top)) if top.is_dir() else []
    if not places or (loose := [place.path for place in places if not place.label]):
        stray = f" {loose[0]} lies in no label's folder." if places and loose[0] != str(top) else ""
        raise UserError(f"{top} is not a folder of {EXAMPLE}, with or without the speakers.{stray}")
    if len(depths := {len(Path(place.path).parts): place.path for place in places}) > 1:
        low, high = depths[min(depths)], depths[max(depths)]
        raise UserError(f"{high} lies deeper than {low}. Put all clips at one depth.")
    # A video may lie beside its frames, or beside itself in another format.
    firsts = {
        place.path if Path(place.path).is_dir() else str(Path(place.path).with_suffix("")): place
        for place in reversed(places)
    }
    kept = set(firsts.values())
    unused = {
        relative(Path(one.path), top): "another copy of the utterance is used"
        for one in places
        if one not in kept
    }
    places = [place for place in places if place in kept]
    clips = [
        Clip(relative(Path(path), top), who or "not given", label, Path(path), "detect")
        for path, who, label in places
    ]
    require_enough(clips, str(top), least_speakers=1)
    return Corpus(
        "folder",
        LAYOUT.title,
        tuple(clips),
        tuple(sorted({c.label for c in clips}, key=natural)),
        top,
        unused,
    )


def mouth_shown(sources: Sequence[Any]) -> str:
    """``detect`` if any of five clips, spread over the ``sources``, shows a face, and else ``cropped``."""
    for source in sources[:: 1 + len(sources) // 5]:
        with suppress(lbptop.ClipError):
            lbptop.read_mouth(source)
            return "detect"
    return "cropped"


LAYOUT = Layout(
    title="Folder of clips",
    scan=scan,
    example=EXAMPLE,
    advice="Give each speaker a folder, with a folder of clips for each label, and pass --data-dir.",
)
