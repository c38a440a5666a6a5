"""What ``python -m lbptop`` does with its flags."""

import sys
from argparse import Namespace

from tqdm import tqdm

from lbptop._batch import Settings, describe_into, empty_features
from lbptop._checks import Pixels
from lbptop._errors import ClipError
from lbptop._output import atomic, check_output, write_features
from lbptop._preview import MAX_ROWS, contact_sheet, tiles


def run(flags: Namespace) -> None:
    """Describe every clip, name the bad ones, and write the outputs."""
    videos = flags.videos
    settings = Settings.of(flags)
    features = empty_features(len(videos), settings)
    check_output(flags.output, ".npz", videos)
    if flags.preview:
        if len(videos) > MAX_ROWS:
            raise ValueError(f"A contact sheet holds at most {MAX_ROWS:,} clips; preview a part of them.")
        check_output(flags.preview, ".png", videos)

    def keep(clip: Pixels) -> tuple[int, Pixels | None]:
        return len(clip), tiles(clip, len(videos)) if flags.preview else None

    kept: list[tuple[str, int, Pixels | None]] = []
    skipped = []
    outcomes = describe_into(features, videos, settings, flags.jobs, keep)
    for row, outcome in enumerate(tqdm(outcomes, total=len(videos), unit="clip", disable=None, leave=False)):
        if isinstance(outcome, ClipError):
            tqdm.write(str(outcome), file=sys.stderr)
            skipped.append((videos[row], str(outcome).removeprefix(f"{videos[row]}: ")))
        else:
            features[len(kept)] = features[row]
            kept.append((videos[row], *outcome))

    if not kept or (skipped and not flags.skip_bad):
        advice = " Add --skip-bad to go on without them." if kept else ""
        raise ValueError(f"Nothing was written. Bad clips: {len(skipped)} of {len(videos)}.{advice}")
    names, lengths, strips = zip(*kept, strict=True)
    write_features(flags.output, features[: len(names)], names, lengths, settings, skipped)
    print(f"Wrote {flags.output}: {len(names)} x {features.shape[1]} features, {len(skipped)} skipped.")
    if flags.preview:
        with atomic(flags.preview) as stream:
            stream.write(contact_sheet(names, strips))
        print(f"Wrote {flags.preview}.")
