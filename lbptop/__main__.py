"""``python -m lbptop VIDEO... -o OUT.npz``: its flags, messages and exit status."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from lbptop import flags as options


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    flags = parse(argv)
    try:
        # Imported late, so that --help waits for neither Numba nor OpenCV.
        from lbptop._command import run

        run(flags)
    except (ValueError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


def parse(argv: Sequence[str] | None) -> Namespace:
    """The flags, with the settings named and shaped as ``read_clip`` and ``describe`` take them."""
    about = "Write the LBP-TOP descriptor of the mouth in each video."
    parser = ArgumentParser(prog="python -m lbptop", description=about)
    add = parser.add_argument
    about = "a video, a folder of one clip's frames, or a tree of SPEAKER/LABEL/CLIP"
    add("videos", nargs="+", metavar="VIDEO", help=about)
    add("-o", "--output", type=Path, required=True, metavar="OUT.npz", help="the file to write")
    options.add_preview(parser, "OUT.preview.png")
    about = "go on without bad clips and videos that lost frames, and record which"
    add("--skip-bad", action="store_true", help=about)
    add("--jobs", type=int, default=-1, metavar="N", help="clips at a time (default: one a core)")
    options.add_reading(parser, "detect")
    options.add_describing(parser, "descriptor")
    parser.set_defaults(
        mouth="detect", radius=[3], blocks=[2, 5], segments=1, overlap=0.0, sampling="bilinear"
    )

    flags = parser.parse_intermixed_args(argv)
    if len(flags.radius) not in (1, 3):
        parser.error("--radius takes one number, or three: X Y T")
    vars(flags).update(options.given(flags, ("radius", "eyes")))
    if flags.preview is True:
        flags.preview = flags.output.parent / f"{flags.output.stem}.preview.png"
    return flags


if __name__ == "__main__":
    sys.exit(main())
