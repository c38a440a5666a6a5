"""What ``python -m lbptop`` does with its flags, and the two files that it writes."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
from tqdm import tqdm

from lbptop._batch import Settings, describe_into, empty_features
from lbptop._checks import ClipError, naming
from lbptop._reading import Mouth
from lbptop.sheet import MAX_ROWS, contact_sheet, tiles
from lbptop.tree import placed

FORMAT_VERSION = 1


def run(flags: Namespace) -> None:
    """Describe every clip, name the bad ones, and write the outputs."""
    places = [place for name in flags.videos for place in placed(name)]
    videos, by_name = [place.path for place in places], {place.path: place for place in places}
    settings = Settings.of(flags)
    features = empty_features(len(videos), settings)
    check_output(flags.output, ".npz", videos)
    if flags.preview:
        if len(videos) > MAX_ROWS:
            raise ValueError(f"A contact sheet holds at most {MAX_ROWS:,} clips; preview a part of them.")
        check_output(flags.preview, ".png", videos)

    def keep(clip: Mouth) -> Mouth:
        """Of the pixels, only those for the contact sheet are held."""
        return replace(
            clip, pixels=tiles(clip.pixels, len(videos)) if flags.preview else np.empty(0, np.uint8)
        )

    kept: list[tuple[str, Mouth]] = []
    skipped = []
    outcomes = describe_into(features, videos, settings, flags.jobs, keep)
    for row, outcome in enumerate(tqdm(outcomes, total=len(videos), unit="clip", disable=None, leave=False)):
        if isinstance(outcome, Mouth) and outcome.lost and flags.skip_bad:
            outcome = ClipError(f"{videos[row]}: {outcome.warnings[0]}")
        if isinstance(outcome, ClipError):
            tqdm.write(str(outcome), file=sys.stderr)
            skipped.append((videos[row], str(outcome).removeprefix(f"{videos[row]}: ")))
            continue
        for warning in outcome.warnings:
            tqdm.write(f"warning: {videos[row]}: {warning}", file=sys.stderr)
        features[len(kept)] = features[row]
        kept.append((videos[row], outcome))

    if not kept or (skipped and not flags.skip_bad):
        advice = " Add --skip-bad to go on without them." if kept else ""
        raise ValueError(f"Nothing was written. Bad clips: {len(skipped)} of {len(videos)}.{advice}")
    names, clips = zip(*kept, strict=True)
    lengths = np.array([len(clip.boxes) for clip in clips], np.int64)
    with atomic(flags.output) as stream:
        np.savez(  # plain arrays, which load without pickle
            stream,
            format_version=FORMAT_VERSION,
            features=features[: len(names)],
            names=np.array(names, str),
            speakers=np.array([by_name[name].speaker for name in names], str),
            labels=np.array([by_name[name].label for name in names], str),
            lengths=lengths,
            boxes=np.concatenate([clip.boxes for clip in clips]),
            warnings=np.array(["; ".join(clip.warnings) for clip in clips], str),
            settings=json.dumps(asdict(settings)),
            skipped=np.array([name for name, _ in skipped], str),
            skipped_reasons=np.array([cause for _, cause in skipped], str),
        )
    print(f"Wrote {flags.output}: {len(names)} x {features.shape[1]} features, {len(skipped)} skipped.")
    shortest, longest = (
        f"{lengths[at]:,} frames ({names[at]})" for at in (lengths.argmin(), lengths.argmax())
    )
    print(f"The shortest clip has {shortest}, and the longest {longest}.")
    if any(clip.lost for clip in clips):
        print("Damaged videos were read as far as they decode. --skip-bad leaves them out.", file=sys.stderr)
    if flags.preview:
        with atomic(flags.preview) as stream:
            stream.write(contact_sheet(names, [clip.pixels for clip in clips]))
        print(f"Wrote {flags.preview}.")


def check_output(path: Path, suffix: str, inputs: Sequence[str]) -> None:
    """Refuse, before any work, a file that cannot be written or that would spoil an input."""
    if path.suffix.lower() != suffix:
        raise ValueError(f"{path}: the name of this output must end in {suffix}.")
    if path.is_dir():
        raise ValueError(f"{path}: this is a folder; name a file.")
    taken = {os.path.realpath(name) for name in inputs}
    if os.path.realpath(path) in taken:
        raise ValueError(f"{path}: this is also an input; choose another name.")
    if suffix == ".png" and os.path.realpath(path.parent) in taken:
        raise ValueError(f"{path}: the sheet would lie among a clip's frames; choose another folder.")
    with naming(f"{path}: cannot be written", ValueError, end="."):
        path.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=path.parent).close()


@contextmanager
def atomic(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content replaces ``path`` only if the block succeeds."""
    scratch = path.with_name(f".lbptop-{os.urandom(6).hex()}")
    with naming(f"{path}: cannot be written", ValueError, end="."):
        try:
            with scratch.open("xb") as stream:
                yield stream
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
