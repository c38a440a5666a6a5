"""A corpus, its clips, and the account of what was found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from reproduction.datasets.user.wording import counted, listed
from reproduction.errors import UserError

# One speaker to test on, one to validate on and one to train on.
MIN_SPEAKERS = 3
MIN_CLASSES = 2
MOUTHS = {"detect": "full faces", "cropped": "mouth crops"}
#: The folder of the cache that holds unpacked archives, mouths and descriptors.
CACHE = "lip-corpora"


class CorpusNotFound(UserError):
    """The corpus is not there. The message says how to get it."""


@dataclass(frozen=True, eq=False)
class Clip:
    """One utterance. ``name`` is relative to the corpus, and ``label`` is the name of its class."""

    name: str
    speaker: str
    label: str
    source: Path | tuple[Path, ...] | np.ndarray = field(repr=False)
    mouth: str


@dataclass(frozen=True, eq=False)
class Corpus:
    """The clips of a corpus, in order of speaker and class.

    ``unused`` gives the reason for each file that looks like a clip or a frame and was left out.
    ``published`` is the number of speakers, classes and clips that the corpus is known to have.
    """

    name: str
    title: str
    clips: tuple[Clip, ...] = field(repr=False)
    classes: tuple[str, ...]
    root: Path | None = None
    unused: Mapping[str, str] = field(default_factory=dict, repr=False)
    published: tuple[int, int, int] | None = None
    synthetic: bool = False

    def read_as(self, mouth: str | None) -> "Corpus":
        """With this ``mouth`` for every clip, if one is given."""
        return replace(self, clips=tuple(replace(clip, mouth=mouth or clip.mouth) for clip in self.clips))

    def summary(self) -> str:
        """What was found, how it differs from the published corpus, and what was left out."""
        speakers = Counter(clip.speaker for clip in self.clips)
        mouths = Counter(clip.mouth for clip in self.clips)
        counts = len(speakers), len(self.classes), len(self.clips)
        lines = [f"{self.title}: {_counts(*counts)}"]
        if self.published:
            gaps = zip(("speakers", "classes", "clips"), np.subtract(counts, self.published), strict=True)
            differences = ", ".join(f"{noun} {gap:+,}" for noun, gap in gaps if gap)
            verdict = f"Found differs: {differences}." if differences else "The counts agree."
            lines.append(f"Published: {_counts(*self.published)} {verdict}")
        lines += [
            f"Speakers (clips): {', '.join(f'{name} ({count})' for name, count in speakers.items())}.",
            f"Classes: {', '.join(self.classes)}.",
            f"Read as: {', '.join(f'{MOUTHS[mouth]} ({n:,})' for mouth, n in mouths.items())}.",
        ]
        for reason in dict.fromkeys(self.unused.values()):
            names = [name for name, cause in self.unused.items() if cause == reason]
            lines.append(f"Not used, {reason}: {listed(names, most=3)}")
        return "\n".join(lines)


def _counts(speakers: int, classes: int, clips: int) -> str:
    return f"{counted(speakers, 'speaker')}, {classes:,} classes, {clips:,} clips."


def require_enough(clips: Sequence[Clip], what: str, least_speakers: int = MIN_SPEAKERS) -> None:
    """Refuse clips on which one speaker cannot be left out."""
    speakers, labels = sorted({clip.speaker for clip in clips}), sorted({clip.label for clip in clips})
    for names, least, noun in ((speakers, least_speakers, "speakers"), (labels, MIN_CLASSES, "classes")):
        if len(names) < least:
            found = f"only {', '.join(names)}" if names else "none"
            job = "Leaving one speaker out" if least_speakers == MIN_SPEAKERS else "Training"
            raise UserError(f"{job} needs at least {least} {noun}; {what} has {found}.")
