"""The LBP-TOP descriptors of a whole corpus, computed in parallel and cached clip by clip."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from joblib import Parallel, delayed

import lbptop
from reproduction.datasets.lips import avletters, mouths, views
from reproduction.datasets.lips.cache import FOLDER, key_of, remembered
from reproduction.datasets.lips.corpus import MOUTHS, Clip, Corpus, require_enough
from reproduction.datasets.lips.tree import printable
from reproduction.errors import UserError
from reproduction.files import digest, sha256


@dataclass(frozen=True, eq=False)
class Descriptors:
    """One row for each good clip, in the corpus's order.

    ``labels`` index the corpus's classes. ``skipped`` gives the cause for each bad clip's name.
    ``checksum`` is the SHA-256 of the features, speakers and labels.
    """

    features: np.ndarray
    names: np.ndarray
    speakers: np.ndarray
    labels: np.ndarray
    skipped: dict[str, str]
    checksum: str


def describe_corpus(
    corpus: Corpus,
    settings: Mapping[str, Any],
    cache_dir: Path,
    *,
    mouth: str | None = None,
    jobs: int = 1,
    skip_bad: bool = False,
    on_clip: Callable[[], object] = lambda: None,
) -> Descriptors:
    """Describe every clip with ``lbptop.describe(mouth_frames, **settings)``.

    A further setting, ``views``, names those of :mod:`views` that the frames pass through first.
    ``mouth`` is "detect", "cropped", or None for what suits the corpus. ``on_clip`` is called in the
    caller's thread after each clip, good or bad. Unless ``skip_bad``, one ``UserError`` lists the bad clips.
    """
    if mouth is not None and mouth not in MOUTHS:
        raise UserError(f"mouth must be {' or '.join(MOUTHS)}, not {mouth!r}.")
    features = np.empty((len(corpus.clips), _length(settings)), np.float32)
    describe = partial(_describe, settings=dict(settings), folder=cache_dir / FOLDER, code=_code_version())
    results = Parallel(jobs, require="sharedmem", return_as="generator", batch_size=1)(
        delayed(describe)(clip, mouth or clip.mouth) for clip in corpus.clips
    )
    good: list[Clip] = []
    skipped = {}
    for clip, result in zip(corpus.clips, results, strict=True):
        if isinstance(result, str):
            skipped[clip.name] = _portable(result, clip, corpus)
        else:
            features[len(good)] = result
            good.append(clip)
        on_clip()
    if skipped and not (skip_bad and good):
        raise UserError(_complaint(corpus, skipped))
    require_enough(good, f"without its {len(skipped):,} bad clips, the corpus")
    features = features[: len(good)]
    speakers = np.array([clip.speaker for clip in good])
    labels = np.array([corpus.classes.index(clip.label) for clip in good], np.int64)
    names = np.array([clip.name for clip in good])
    return Descriptors(features, names, speakers, labels, skipped, digest(features, speakers, labels))


def _descriptor(frames: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
    others = {name: value for name, value in settings.items() if name != "views"}
    return lbptop.describe(views.seen(frames, settings["views"]) if "views" in settings else frames, **others)


def _length(settings: Mapping[str, Any]) -> int:
    """The length of a descriptor. Settings that would fail on every clip fail here, once."""
    try:
        return len(_descriptor(np.zeros((1, *mouths.SIZE), np.uint8), settings))
    except (TypeError, ValueError) as error:
        raise UserError(f"Bad LBP-TOP settings: {error}") from None


def _describe(clip: Clip, mouth: str, settings: dict[str, Any], folder: Path, code: str) -> np.ndarray | str:
    """The descriptor of a clip, or the cause of its failure."""
    try:
        key = key_of(code, mouth, mouths.contents(clip))
        read = partial(mouths.read_mouth, clip, mouth)
        if mouth == "detect":
            read = partial(remembered, folder / "mouths", key, read)
        return remembered(folder / "features" / key_of(settings), key, lambda: _descriptor(read(), settings))
    except lbptop.ClipError as error:
        return str(error)


@cache
def _code_version() -> str:
    """A hash of the code and the libraries that decide a clip's descriptor."""
    sources = [
        *sorted(Path(lbptop.__file__).parent.glob("*.py")),
        Path(mouths.__file__),
        Path(views.__file__),
        Path(avletters.__file__),
    ]
    return key_of([sha256(path) for path in sources], cv2.__version__, version("scikit-image"))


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
