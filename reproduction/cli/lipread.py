"""``lipread``: its flags, and ``predict``, which loads no backend."""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import lbptop
from lbptop import flags as lbptop_flags
from lbptop.tree import TreeError, placed, printable
from reproduction.cli.console import Request, folder, say, whole_number
from reproduction.cli.outputs import MODEL_MARK, check_no_model, check_outputs, check_replaced
from reproduction.datasets.user import check_output, write_rows
from reproduction.datasets.user.wording import counted
from reproduction.errors import UserError
from reproduction.learning.lips import reader

#: Those of ``datasets.lips``, which is slow to import.
CORPORA = ("ouluvs", "ouluvs2", "avletters", "miracl", "folder", "demo")
#: After training on crops, a frame of twice their height may show a face. From this height on, it must.
FACE_HEIGHT = 200
#: A clip is still if its mean pixel varies by fewer grey levels. A codec alone moves a few pixels by more.
STILL = 0.3


def make_parser(request: Request) -> argparse.ArgumentParser:
    parser = request.parser()
    verbs = parser.add_subparsers(dest="verb", required=True)
    job = "train a reader, and score it on speakers that it did not train on"
    add = (fit := verbs.add_parser("fit", help=job, description=job)).add_argument
    about = "a folder of SPEAKER/LABEL/CLIP or LABEL/CLIP, or one that holds the --corpus"
    add("folder", nargs="?", type=folder, metavar="DIR", help=about)
    add("--data-dir", type=folder, metavar="DIR", help="the same")
    add(
        "--corpus",
        choices=CORPORA,
        default="folder",
        help="demo is synthetic and needs no DIR (default: folder)",
    )
    add("-o", "--output", type=folder, required=True, metavar="MODEL", help="two pictures go beside it")
    about = "of training, on one core; from 900, with a search (default: 240)"
    add("--time", type=whole_number(1, 7 * 24 * 3600), default=240, metavar="SECONDS", help=about)
    add("--seed", type=whole_number(0, 2**31 - 1), default=0, help="(default: 0)")
    add("--backend", choices=("auto", "c", "numba", "jax"), default="auto", help="(default: the fastest)")
    add("--skip-bad", action="store_true", help="go on without bad clips and videos that have lost frames")
    lbptop_flags.add_reading(fit, "as the first clips show")
    job = "write each clip's label and probabilities"
    add = (predict := verbs.add_parser("predict", help=job, description=job)).add_argument
    add("model", type=folder, metavar="MODEL", help="what fit wrote")
    add("clips", nargs="+", metavar="CLIP", help="a video, a folder of frames, or a folder of such clips")
    add("-o", "--output", type=folder, required=True, metavar="OUT", help=".csv, .tsv, .npy or .npz")
    lbptop_flags.add_reading(predict, "as in training")
    return parser


def _read(model: reader.Model, given: dict[str, Any], path: str) -> tuple[np.ndarray, tuple[str, ...]] | str:
    """The clip's row with its warnings, or what is wrong with it."""
    placing = {"mouth", "box", "eyes"}
    kept = {
        name: value
        for name, value in model.reading.items()
        if name not in placing or not placing & given.keys()
    }
    settings, doubts = {"size": (60, 80)} | kept | given, []
    try:
        found = lbptop.read_mouth(path, **settings)
        if kept.get("mouth") == "cropped" and (height := found.boxes[0, 3]) >= 2 * model.height:
            with suppress(*[lbptop.ClipError] * bool(height < FACE_HEIGHT)):
                found = lbptop.read_mouth(path, **settings | {"mouth": "detect"})
                doubts.append("the reader was trained on crops, which may differ from ours of this face")
    except lbptop.ClipError as error:
        return str(error).replace("say that it is cropped", "pass --mouth cropped")
    except (ValueError, TypeError) as error:
        raise UserError(f"The clips cannot be read so: {error}") from None
    if found.pixels.std(axis=0).mean() < STILL:
        doubts.append("nothing moves in it, so its label means nothing")
    return reader.row_of(found.pixels), (*found.warnings, *doubts)


def _predict(flags: argparse.Namespace) -> None:
    check_output(flags.output)
    check_outputs([flags.output], [flags.model])
    check_no_model(flags.output)
    model, given = reader.load(flags.model), lbptop_flags.given(flags, ("mouth", *lbptop_flags.READING))
    paths, names, rows = [place.path for name in flags.clips for place in placed(name)], [], []
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        for path, outcome in zip(paths, threads.map(partial(_read, model, given), paths), strict=True):
            if isinstance(outcome, str):
                say(f"Left out {outcome}")
                continue
            names.append(printable(path))
            rows.append(model.reader.probabilities(outcome[0][None])[0])
            for warning in outcome[1]:
                say(f"warning: {path}: {warning}")
    if not rows:
        raise UserError("No clip could be read, and nothing was written.")
    known = {"clip": np.array(names), "label": np.array(model.classes)[np.argmax(rows, axis=1)]}
    write_rows(flags.output, model.classes, [(known, np.round(rows, 6))], key="probabilities")
    say(f"Wrote the labels of {len(rows):,} of {counted(len(paths), 'clip')} to {flags.output}.")


def lipread(request: Request) -> None:
    flags = make_parser(request).parse_args(request.argv)
    try:
        if flags.verb == "predict":
            _predict(flags)
            return
        pictures = [Path(f"{flags.output}.{name}.png") for name in ("mouths", "confusion")]
        check_outputs([flags.output, *pictures], [])
        check_replaced(flags.output, "a model", MODEL_MARK)
        from reproduction.cli.lipread_fit import fit  # loads PyTensor, which predict does without

        fit(flags, *pictures)
    except TreeError as error:
        raise UserError(str(error)) from None
