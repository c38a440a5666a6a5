"""The flags that choose a reading, and the place of a table among those of other readings."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.reading import DEFAULT, NAMED, Reading, Sizes


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the reading of the paper").add_argument
    about = f"{', '.join(NAMED)}, or a file of changes to the default (default: {DEFAULT})"
    add("--reading", default=DEFAULT, metavar="NAME|FILE.toml", help=about)
    about = "change some keys, such as swarm.particles=20"
    add("--set", action="extend", nargs="+", metavar="KEY=VALUE", help=about)
    add("--show-reading", action="store_true", help="print the whole reading at this budget, and stop")


def chosen_reading(flags: argparse.Namespace, sizes: Sizes) -> Reading:
    """With ``--show-reading`` the command ends here, as it does with ``--help``."""
    reading = sizes.read(flags.reading, flags.set or ())
    if flags.show_reading:
        print(reading.toml())
        sys.exit(0)
    return reading


def place(stem: Path, reading: Reading, dataset: str) -> Path:
    """Where a table goes. It replaces none of another reading, and one of digits replaces none of MNIST."""
    with suppress(UserError, OSError):
        if (earlier := read_table(stem.with_suffix(".json")).reading) != DEFAULT:
            for path in [*stem.parent.glob(f"{stem.name}.*"), *stem.parent.glob(f"{stem.name}_*.png")]:
                path.replace(path.with_name(path.name.replace(stem.name, f"{stem.name}+{earlier}", 1)))
    if reading.name != DEFAULT:
        stem = stem.with_name(f"{stem.name}+{reading.name}")
    with suppress(UserError, OSError):
        if dataset != "mnist" == read_table(stem.with_suffix(".json")).dataset:
            return stem.with_name(f"{stem.name}+{dataset}")
    return stem
