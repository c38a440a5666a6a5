"""The flags that choose a reading, and the place of a table among those of other readings."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from reproduction.cli.console import say
from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.mnist.budgets import TITLES
from reproduction.experiments.mnist.readings import kindest, variants
from reproduction.experiments.reading import DEFAULT, KINDEST, NAMED, Reading, Sizes, key_and_value
from reproduction.report.tables import Stored, plain


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the reading of the paper").add_argument
    about = f"{', '.join(NAMED)}, {KINDEST} (by the study of readings in --out), or a file of changes to the "
    about += f"default (default: {DEFAULT})"
    add("--reading", default=DEFAULT, metavar="NAME|FILE.toml", help=about)
    about = "change some keys, such as swarm.particles=20"
    add("--set", action="extend", nargs="+", metavar="KEY=VALUE", help=about)
    add("--show-reading", action="store_true", help="print the whole reading at this budget, and stop")


def _study(out: Path, dataset: str) -> Stored:
    """That of this data set, or else that of MNIST. One of digits decides for digits alone."""
    paths = [out / "sui2017" / f"{name}.json" for name in (f"readings+{dataset}", "readings")]
    remedy = "Run python -m reproduction.readings first, with the same --out and data."
    if not (path := next(filter(Path.is_file, paths), None)):
        raise UserError(f"--reading {KINDEST} needs {paths[-1]}. {remedy}")
    if "readings" not in (study := read_table(path)).details:
        raise UserError(f"{path} is another table, not a study of readings. {remedy}")
    if study.dataset not in (dataset, "mnist"):
        raise UserError(f"{path} is a study on {study.dataset}, which chooses for no other data. {remedy}")
    return study


def _kindest(study: Stored, sizes: Sizes) -> tuple[str, list[str], str]:
    """The named reading and the changes to it under which the swarm erred least, and a sentence on that."""
    path, readings = study.path, variants(sizes)
    if not (best := kindest(study.cells)):
        raise UserError(f"No reading is the kindest in {path}: too few trainings succeeded.")
    start, _, change = best.row.partition(": ")
    if (start, change) not in readings:
        raise UserError(f"{path} names a reading that this program does not have: {best.row!r}.")
    about = (
        f"The kindest of {len(readings)} readings is `{best.row}`, by the study on validation rows of "
        f"{TITLES[study.dataset]} at the {plain(str(study.budget))} budget."
    )
    return start, readings[start, change].changes_from(sizes.named(start)), about


def chosen_reading(flags: argparse.Namespace, sizes: Sizes) -> tuple[Reading, str]:
    """The reading, and what a table must say of it beyond its name.

    With ``--show-reading`` the command ends here, as it does with ``--help``.
    """
    origin = ""
    if flags.reading.lower() == KINDEST:  # the provenance then holds a command that needs no study
        flags.reading, changes, origin = _kindest(
            _study(flags.out, getattr(flags, "dataset", "mnist")), sizes
        )
        by_key = {key_and_value(text)[0]: text for text in [*changes, *(flags.set or ())]}
        flags.set = list(by_key.values()) or None
        say(origin)
    reading = sizes.read(flags.reading, flags.set or ())
    if flags.show_reading:
        print(reading.toml())
        sys.exit(0)
    if reading.name in NAMED:
        return reading, origin
    changes = [f"`{one}`" for one in reading.changes_from(sizes.named(reading.start))]
    return reading, f"This reading is `{reading.start}` with {', '.join(changes)}. {origin}".strip()


def beside_mnist(stem: Path, dataset: str) -> Path:
    """Where a table goes, so that one of digits replaces none of MNIST."""
    with suppress(UserError, OSError):
        if dataset != "mnist" == read_table(stem.with_suffix(".json")).dataset:
            return stem.with_name(f"{stem.name}+{dataset}")
    return stem


def place(stem: Path, reading: Reading, dataset: str) -> Path:
    """Where a table goes. It replaces none of another reading either."""
    with suppress(UserError, OSError):
        if (earlier := read_table(stem.with_suffix(".json")).reading) != DEFAULT:
            for path in [*stem.parent.glob(f"{stem.name}.*"), *stem.parent.glob(f"{stem.name}_*.png")]:
                path.replace(path.with_name(path.name.replace(stem.name, f"{stem.name}+{earlier}", 1)))
    if reading.name != DEFAULT:
        stem = stem.with_name(f"{stem.name}+{reading.name}")
    return beside_mnist(stem, dataset)
