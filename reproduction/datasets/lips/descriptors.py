"""Each clip of a corpus to grey mouth frames and an LBP-TOP descriptor, in parallel and through a cache."""

import os
import stat
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

import lbptop
from lbptop.tree import printable, walk
from reproduction.datasets.lips import avletters
from reproduction.datasets.lips.corpus import CACHE, MIN_SPEAKERS, MOUTHS, Clip, Corpus, require_enough
from reproduction.datasets.lips.normalisations import normalised
from reproduction.errors import UserError
from reproduction.files import digest, sha256
from reproduction.running.store import Store, code_version, key_of

SIZE = (60, 80)
MAX_CLIP_BYTES = 4 * 2**30
Settings = Mapping[str, Any] | Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Descriptors:
    """One row for each good clip, in the corpus's order.

    ``labels`` index the corpus's classes. ``skipped`` gives the cause for each bad clip's name.
    ``checksum`` is the SHA-256 of the features, speakers and labels. ``lengths`` are in frames.
    """

    features: np.ndarray
    names: np.ndarray
    speakers: np.ndarray
    labels: np.ndarray
    skipped: dict[str, str]
    checksum: str
    lengths: Sequence[int] = ()
    warnings: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def remarks(self) -> list[str]:
        """A line for each clip that is skipped or doubtful, and one by which a cut file shows."""
        shortest, longest = (
            f"{self.lengths[at]:,} frames ({self.names[at]})"
            for at in np.argsort(self.lengths, kind="stable")[[0, -1]]
        )
        return [
            *(f"Skipped {name}: {cause}" for name, cause in self.skipped.items()),
            *(f"warning: {name}: {warning}" for name, some in self.warnings.items() for warning in some),
            f"The shortest clip has {shortest}, and the longest {longest}.",
        ]


@dataclass(frozen=True)
class Described:
    """One clip's descriptor, and what reading it showed."""

    values: np.ndarray
    length: int
    lost: int
    warnings: tuple[str, ...]


def describe_corpus(
    corpus: Corpus,
    settings: Settings,
    cache_dir: Path,
    *,
    mouth: str | None = None,
    reading: Mapping[str, Any] | None = None,
    jobs: int = 1,
    skip_bad: bool = False,
    on_clip: Callable[[], object] = lambda: None,
    least_speakers: int = MIN_SPEAKERS,
) -> Descriptors:
    """Describe every clip with ``lbptop.describe(frames, **settings)``, or with ``settings(frames)``.

    A further setting, ``normalisations`` or ``views``, names those that the frames pass through first.
    ``mouth`` is "detect", "cropped", or None for what suits the corpus, and ``reading`` has further settings
    of ``lbptop.read_clip``. ``on_clip`` is called in the caller's thread after each clip, good or bad.
    Unless ``skip_bad``, one ``UserError`` lists the bad clips.
    With it, a video that has lost frames is skipped too.
    """
    if mouth is not None and mouth not in MOUTHS:
        raise UserError(f"mouth must be {' or '.join(MOUTHS)}, not {mouth!r}.")
    features = np.empty((len(corpus.clips), _length(settings)), np.float32)
    describe = partial(_describe, mouth=mouth, reading=reading or {}, settings=settings, cache_dir=cache_dir)
    parallel = Parallel(jobs, require="sharedmem", return_as="generator", batch_size=1)
    results = parallel(delayed(describe)(clip) for clip in corpus.clips)
    good, firsts = list[Clip](), dict[str, str]()
    skipped, lengths, warnings = {}, [], dict[str, Sequence[str]]()
    for clip, result in zip(corpus.clips, results, strict=True):
        if isinstance(result, str):
            skipped[clip.name] = _portable(result, clip, corpus)
        elif result.lost and skip_bad:
            skipped[clip.name] = result.warnings[0]
        else:
            features[len(good)] = result.values
            good.append(clip)
            lengths.append(result.length)
            twin = firsts.setdefault(digest(result.values), clip.name)
            same = [f"it is the same as {twin}, which flatters any test on it"] * (twin != clip.name)
            warnings |= {clip.name: [*result.warnings, *same]} if result.warnings or same else {}
        on_clip()
    if skipped and not (skip_bad and good):
        raise UserError(_complaint(corpus, skipped))
    require_enough(good, f"without its {len(skipped):,} bad clips, the corpus", least_speakers)
    features = features[: len(good)]
    speakers = np.array([clip.speaker for clip in good])
    labels = np.array([corpus.classes.index(clip.label) for clip in good], np.int64)
    names = np.array([clip.name for clip in good])
    return Descriptors(
        features, names, speakers, labels, skipped, digest(features, speakers, labels), lengths, warnings
    )


def _descriptor(frames: np.ndarray, settings: Settings) -> np.ndarray:
    if callable(settings):
        return settings(frames)
    others = dict(settings)
    names = others.pop("normalisations", others.pop("views", ()))
    return lbptop.describe(normalised(frames, names) if names else frames, **others)


def _length(settings: Settings) -> int:
    """The length of a descriptor. Settings that would fail on every clip fail here, once."""
    try:
        return len(_descriptor(np.zeros((1, *SIZE), np.uint8), settings))
    except (TypeError, ValueError) as error:
        raise UserError(f"Bad LBP-TOP settings: {error}") from None


def _describe(
    clip: Clip, mouth: str | None, reading: Mapping[str, Any], settings: Settings, cache_dir: Path
) -> Described | str:
    """The descriptor of a clip, or the cause of its failure."""

    def described() -> Described:
        found = read_mouth(clip, mouth, reading, cache_dir)
        return Described(_descriptor(found.pixels, settings), len(found.pixels), found.lost, found.warnings)

    try:
        key = key_of(code_version(), mouth or clip.mouth, reading, _contents(clip), settings)
        return Store(cache_dir / CACHE / "clips").remembered(key, Described, described)
    except lbptop.ClipError as error:
        return str(error)


def _portable(cause: str, clip: Clip, corpus: Corpus) -> str:
    """``cause`` with paths relative to the corpus, and without the clip's own name in front."""
    if corpus.root is not None:
        cause = cause.replace(f"{corpus.root}{os.sep}", "").replace(str(corpus.root), ".")
    return printable(cause.replace(os.sep, "/")).removeprefix(f"{clip.name}: ")


def _complaint(corpus: Corpus, skipped: Mapping[str, str]) -> str:
    where = f" in {corpus.root}" if corpus.root else ""
    advice = "Repair or remove them, or pass --skip-bad to go on without them."
    if len(skipped) == len(corpus.clips):
        advice = "--skip-bad would leave nothing. If the clips show only the mouth, pass --mouth cropped."
    listing = "".join(f"  {name}: {cause}\n" for name, cause in skipped.items())
    return f"{len(skipped):,} of {len(corpus.clips):,} clips{where} cannot be used:\n{listing}{advice}"


def read_mouth(
    clip: Clip, mouth: str | None, reading: Mapping[str, Any], cache_dir: Path | None
) -> lbptop.Mouth:
    """60 × 80 pixels, unless ``reading`` has a size. A bad clip raises ``lbptop.ClipError``.

    Finding a face is slow, so its crops are kept in any cache.
    """
    placed = "box" in reading or "eyes" in reading
    settings = {"size": SIZE, **reading, "mouth": "detect" if placed else mouth or clip.mouth}
    if cache_dir is None or settings["mouth"] == "cropped":
        return _read(clip, settings)
    key = key_of(code_version(), settings, _contents(clip))
    return Store(cache_dir / CACHE / "clips").remembered(key, lbptop.Mouth, partial(_read, clip, settings))


def _read(clip: Clip, settings: Mapping[str, Any]) -> lbptop.Mouth:
    source = clip.source
    if isinstance(source, Path) and source.suffix.lower() == avletters.SUFFIX:
        source = avletters.read_mat(source)
    try:
        return lbptop.read_mouth(source, **settings)
    except lbptop.ClipError:
        raise
    except ValueError as error:  # a bad setting
        raise UserError(str(error)) from None


def _contents(clip: Clip) -> list[str]:
    """The names and hashes of what ``read_mouth`` would read."""
    if isinstance(clip.source, np.ndarray):
        return [digest(clip.source)]
    if isinstance(files := clip.source, Path):
        files = tuple(p for p in walk(files).files if p.suffix.lower() in lbptop.IMAGE_SUFFIXES) or (files,)
    hashes, total = [], 0
    for path in files:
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
