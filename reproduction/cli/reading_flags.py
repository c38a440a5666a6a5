"""The flags that choose a reading, and the place of a table among those of other readings."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from reproduction.cli.console import say
from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.mnist.readings import kindest, variants
from reproduction.experiments.reading import DEFAULT, NAMED, Reading, Sizes

KINDEST = "kindest"


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the reading of the paper").add_argument
    about = f"{', '.join(NAMED)}, {KINDEST} (by the study of readings in --out), or a file of changes to the "
    about += f"default (default: {DEFAULT})"
    add("--reading", default=DEFAULT, metavar="NAME|FILE.toml", help=about)
    about = "change some keys, such as swarm.particles=20"
    add("--set", action="extend", nargs="+", metavar="KEY=VALUE", help=about)
    add("--show-reading", action="store_true", help="print the whole reading at this budget, and stop")


def _kindest(out: Path, sizes: Sizes) -> tuple[str, list[str]]:
    """The named reading and the changes to it under which the study in ``out`` saw the swarm err least."""
    if not (path := out / "sui2017" / "readings.json").is_file():
        raise UserError(f"--reading {KINDEST} needs {path}. Run python -m reproduction.readings first.")
    study, readings = read_table(path), variants(sizes)
    if not (best := kindest(study.cells)):
        raise UserError(f"No reading is the kindest in {path}: too few trainings succeeded.")
    start, _, change = best.row.partition(": ")
    if (start, change) not in readings:
        raise UserError(f"{path} names a reading that this program does not have: {best.row!r}.")
    say(f"The kindest reading is {best.row!r}, by the study on {study.dataset} at the {study.budget} budget.")
    return start, readings[start, change].changes_from(sizes.named(start))


def chosen_reading(flags: argparse.Namespace, sizes: Sizes) -> Reading:
    """With ``--show-reading`` the command ends here, as it does with ``--help``."""
    if flags.reading.lower() == KINDEST:  # the provenance then holds a command that needs no study
        flags.reading, changes = _kindest(flags.out, sizes)
        flags.set = [*changes, *(flags.set or ())] or None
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
