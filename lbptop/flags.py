"""The flags of reading and describing, for any command that takes clips. Each has its setting's name."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

READING = ("box", "eyes", "size", "deinterlace", "pattern")
DESCRIBING = ("radius", "blocks", "segments", "overlap", "sampling", "frames")


def add_preview(parser: ArgumentParser, default: str) -> None:
    about = f"also write a contact sheet of the crops (default: {default})"
    parser.add_argument("--preview", nargs="?", const=True, type=Path, metavar="SHEET.png", help=about)


def add_reading(parser: ArgumentParser, mouth: str) -> None:
    """``mouth`` tells the help what happens without ``--mouth``."""
    reading = parser.add_argument_group("reading clips")
    add = reading.add_mutually_exclusive_group().add_argument
    about = f"find the mouth in a full face, or take whole frames (default: {mouth})"
    add("--mouth", choices=("detect", "cropped"), help=about)
    add("--box", type=int, nargs=4, metavar=("LEFT", "TOP", "WIDTH", "HEIGHT"), help="take these pixels")
    add("--eyes", type=float, nargs=4, metavar=("X1", "Y1", "X2", "Y2"), help="crop below these eyes")
    add = reading.add_argument
    add("--size", type=int, nargs=2, metavar=("HEIGHT", "WIDTH"), help="resize the crops")
    add("--deinterlace", action="store_true", help="blend the fields of a box or a cropped clip too")
    add("--pattern", help="which files of a folder are frames, such as 'color_*'")


def add_describing(parser: ArgumentParser, title: str) -> None:
    add = parser.add_argument_group(title).add_argument
    add("--radius", type=int, nargs="+", metavar="R", help="one radius, or X Y T (default: 3)")
    add("--blocks", type=int, nargs=2, metavar=("ROWS", "COLUMNS"), help="default: 2 5")
    add("--segments", type=int, metavar="N", help="parts in time (default: 1, the whole clip)")
    add("--overlap", type=float, metavar="SHARE", help="of blocks, 0 (default) to 0.9")
    add("--sampling", choices=("bilinear", "nearest"), help="default: bilinear")
    add("--frames", type=int, metavar="N", help="first resample each clip to this many frames")


def given(flags: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of the settings that the user gave, shaped as ``read_clip`` and ``describe`` take them."""
    settings = {name: getattr(flags, name, None) for name in names}
    if radius := settings.get("radius"):
        settings["radius"] = radius * 3 if len(radius) == 1 else radius
    if eyes := settings.get("eyes"):
        settings["eyes"] = [eyes[:2], eyes[2:]]
    return {name: value for name, value in settings.items() if value is not None and value is not False}
