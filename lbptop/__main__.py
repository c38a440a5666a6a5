"""``python -m lbptop VIDEO... -o OUT.npz``: its flags, messages and exit status."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path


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
    add("videos", nargs="+", metavar="VIDEO", help="a video, or a folder that holds one clip's frames")
    add("-o", "--output", type=Path, required=True, metavar="OUT.npz", help="the file to write")
    about = "also write a contact sheet of the crops (default: OUT.preview.png)"
    add("--preview", nargs="?", const=True, type=Path, metavar="SHEET.png", help=about)
    add(
        "--skip-bad",
        action="store_true",
        help="go on without bad clips and videos that lost frames, and record which",
    )
    add("--jobs", type=int, default=-1, metavar="N", help="clips at a time (default: one a core)")

    reading = parser.add_argument_group("reading")
    add = reading.add_mutually_exclusive_group().add_argument
    about = "find the mouth in a full face (default), or take whole frames"
    add("--mouth", choices=("detect", "cropped"), default="detect", help=about)
    add("--box", type=int, nargs=4, metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"), help="take these pixels")
    add("--eyes", type=float, nargs=4, metavar=("X1", "Y1", "X2", "Y2"), help="crop below these eyes")
    add = reading.add_argument
    add("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="resize the crops")
    add("--deinterlace", action="store_true", help="blend the fields of a box or a cropped clip too")
    add("--pattern", help="which files of a folder are frames, such as 'color_*'")

    add = parser.add_argument_group("descriptor").add_argument
    add("--radius", type=int, nargs="+", default=[3], metavar="R", help="one radius, or X Y T (default: 3)")
    add("--blocks", type=int, nargs=2, default=[2, 5], metavar=("ROWS", "COLUMNS"), help="default: 2 5")
    add("--segments", type=int, default=1, metavar="N", help="parts in time (default: 1, the whole clip)")
    add("--overlap", type=float, default=0.0, metavar="SHARE", help="of blocks, 0 (default) to 0.9")
    add("--sampling", choices=("bilinear", "nearest"), default="bilinear", help="default: bilinear")
    add("--frames", type=int, metavar="N", help="first resample each clip to this many frames")

    flags = parser.parse_intermixed_args(argv)
    if len(flags.radius) not in (1, 3):
        parser.error("--radius takes one number, or three: X Y T")
    flags.radius = flags.radius * (3 // len(flags.radius))
    flags.eyes = flags.eyes and [flags.eyes[:2], flags.eyes[2:]]
    if flags.preview is True:
        flags.preview = flags.output.parent / f"{flags.output.stem}.preview.png"
    return flags


if __name__ == "__main__":
    sys.exit(main())
