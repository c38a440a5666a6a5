"""What the commands on clips share: the flags of reading, the progress, and the contact sheet."""

import argparse
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

import lbptop
from lbptop import flags as lbptop_flags
from lbptop import sheet
from reproduction.cli.console import say
from reproduction.datasets.lips import Corpus, Descriptors, describe_corpus
from reproduction.datasets.lips.descriptors import read_mouth
from reproduction.datasets.lips.folder import mouth_shown
from reproduction.errors import UserError
from reproduction.files import atomic, require_writable

#: A contact sheet shows so many clips, spread over the corpus, in one row each.
SHEET_CLIPS = 200


def add_clip_flags(parser: argparse.ArgumentParser) -> None:
    about = "go on without the clips that cannot be used, and without videos that have lost frames"
    parser.add_argument("--skip-bad", action="store_true", help=about)
    lbptop_flags.add_reading(parser, "as suits the corpus")


def reading_of(flags: argparse.Namespace) -> dict[str, Any]:
    return lbptop_flags.given(flags, lbptop_flags.READING)


def as_read(corpus: Corpus, flags: argparse.Namespace) -> Corpus:
    """As ``--mouth`` says. Where no flag places the mouth, a user's folder is read as its clips show."""
    if corpus.name == "folder" and not (flags.mouth or flags.box or flags.eyes):
        return corpus.read_as(mouth_shown([clip.source for clip in corpus.clips]))
    return corpus.read_as(flags.mouth)


def describe(
    corpus: Corpus,
    how: Mapping[str, Any] | Callable[[np.ndarray], np.ndarray],
    flags: argparse.Namespace,
    cache: Path,
    jobs: int,
    **more: Any,
) -> Descriptors:
    options = {"mouth": flags.mouth, "reading": reading_of(flags), "jobs": jobs, "skip_bad": flags.skip_bad}
    with tqdm(corpus.clips, "Reading clips", unit="clip", disable=None, leave=False) as bar:
        return describe_corpus(corpus, how, cache, on_clip=bar.update, **options, **more)


def write_sheet(corpus: Corpus, flags: argparse.Namespace, cache: Path, path: Path) -> None:
    """Of the clips that can be read, even if others cannot."""
    sources = (clip.source for clip in corpus.clips if not isinstance(clip.source, np.ndarray))
    folders = {source[0].parent if isinstance(source, tuple) else source for source in sources}
    if path.suffix.lower() != ".png" or path.resolve().parent in folders or path.parent in folders:
        raise UserError(f"The contact sheet {path} must end in .png, and lie among no clip's frames.")
    require_writable(path.parent, "--preview")
    strips = {}
    for at in np.unique(np.linspace(0, len(corpus.clips) - 1, SHEET_CLIPS).round().astype(int)):
        try:
            found = read_mouth(clip := corpus.clips[at], flags.mouth, reading_of(flags), cache)
        except lbptop.ClipError:
            continue
        strips[clip.name] = sheet.tiles(found.pixels, sheet.MAX_ROWS)
    if strips:
        with atomic(path) as scratch:
            scratch.write_bytes(sheet.contact_sheet(list(strips), list(strips.values())))
        say(f"Drew the mouths of {len(strips):,} clips in {path}.")
