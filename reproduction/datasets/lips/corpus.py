"""A corpus, its clips, and the account of what was found."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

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

    def summary(self) -> str:
        """What was found, how it differs from the published corpus, and what was left out."""
        speakers = Counter(clip.speaker for clip in self.clips)
        mouths = Counter(clip.mouth for clip in self.clips)
        counts = len(speakers), len(self.classes), len(self.clips)
        lines = [
            "{}: {:,} speakers, {:,} classes, {:,} clips.".format(self.title, *counts),
            *_comparison(counts, self.published),
            f"Speakers (clips): {', '.join(f'{name} ({count})' for name, count in speakers.items())}.",
            f"Classes: {', '.join(self.classes)}.",
            f"By default read as: {', '.join(f'{MOUTHS[mouth]} ({n:,})' for mouth, n in mouths.items())}.",
            *_left_out(self.unused),
        ]
        return "\n".join(lines)


def require_enough(clips: Sequence[Clip], what: str) -> None:
    """Refuse clips on which one speaker cannot be left out."""
    speakers, labels = sorted({clip.speaker for clip in clips}), sorted({clip.label for clip in clips})
    for names, least, noun in ((speakers, MIN_SPEAKERS, "speakers"), (labels, MIN_CLASSES, "classes")):
        if len(names) < least:
            found = f"only {', '.join(names)}" if names else "none"
            raise UserError(f"Leaving one speaker out needs at least {least} {noun}; {what} has {found}.")


def _comparison(counts: tuple[int, int, int], published: tuple[int, int, int] | None) -> list[str]:
    if published is None:
        return []
    differences = [
        f"{noun} {found - known:+,}"
        for noun, found, known in zip(("speakers", "classes", "clips"), counts, published, strict=True)
        if found != known
    ]
    verdict = f"Found differs: {', '.join(differences)}." if differences else "The counts agree."
    return ["Published: {:,} speakers, {:,} classes, {:,} clips. {}".format(*published, verdict)]


def _left_out(unused: Mapping[str, str], examples: int = 3) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in unused.items():
        by_reason[reason].append(name)
    return [
        f"Not used, {reason}: {', '.join(names[:examples])}"
        + (f" and {len(names) - examples:,} more" if len(names) > examples else "")
        for reason, names in by_reason.items()
    ]
