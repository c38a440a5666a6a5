"""Lip reading on one corpus, leaving one speaker out: LBP-TOP with an SVM, and with the swarm's mSDA."""

import argparse
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

import numpy as np
from tqdm import tqdm

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded, say
from reproduction.datasets.lips import CORPORA, Corpus, Descriptors, describe_corpus, find_corpus
from reproduction.experiments import improved_lips
from reproduction.experiments import lip_reading as experiment
from reproduction.report import lip_reading as report
from reproduction.report.lip_tables import table5
from reproduction.running.runner import Runner


def add_clip_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mouth",
        choices=("detect", "cropped"),
        help="find the mouth in a full face, or take the frames as they are (default: as suits the corpus)",
    )
    parser.add_argument("--skip-bad", action="store_true", help="go on without the clips that cannot be used")


Describe = Callable[[Mapping[str, Any]], Descriptors]


def _describe(this: Invocation, corpus: Corpus, wanted: Sequence[Mapping[str, Any]]) -> Describe:
    """Compute each of the ``wanted`` descriptors once. Return the way to look one up by its settings."""
    say(f"{corpus.summary()}\nComputing LBP-TOP descriptors.")
    distinct = {str(settings): settings for settings in wanted}
    total = len(corpus.clips) * len(distinct)
    with tqdm(total=total, desc="Descriptors", unit="clip", disable=None, leave=False) as bar:
        options = {"mouth": this.flags.mouth, "jobs": this.jobs, "skip_bad": this.flags.skip_bad}
        described = {
            key: describe_corpus(corpus, settings, this.cache, **options, on_clip=bar.update)
            for key, settings in distinct.items()
        }
    for name, cause in described[str(wanted[0])].skipped.items():
        say(f"Skipped {name}: {cause}")
    return lambda settings: described[str(settings)]


def read_lips(this: Invocation, corpora: Sequence[Corpus]) -> dict[str, report.Reading]:
    """Run every fold of every corpus, and write each corpus's files. Bad clips come up first."""
    flags, pooled = this.flags, experiment.DESCRIPTORS["pooled"]
    paper, improved = experiment.BUDGETS[flags.budget], improved_lips.BUDGETS[flags.budget]
    menu = {kind: improved_lips.MENU[kind] for kind in improved.descriptors if "improved" in this.tracks}
    described = [
        _describe(this, corpus, [*experiment.DESCRIPTORS.values(), *chain(*menu.values())])
        for corpus in corpora
    ]
    settings: dict[str, Any] = {}
    plans, planned = [], 0.0
    if "paper" in this.tracks:
        settings |= asdict(paper) | {"descriptors": experiment.DESCRIPTORS}
        plans.append(f"two SVMs and swarms up to depth {max(paper.depths)}")
        planned += sum(experiment.planned_seconds(one(pooled), paper) for one in described)
    if "improved" in this.tracks:
        settings["improved"] = asdict(improved) | {"descriptors": menu}
        plans.append(f"two improved searches, each on the best of {len(menu)} descriptors")
        planned += sum(improved_lips.planned_seconds(one(pooled), improved) for one in described)

    def folds_of(runner: Runner, one: Describe) -> dict[str, dict[str, Any]]:
        tracks = []
        if "paper" in this.tracks:
            descriptors = {kind: one(part) for kind, part in experiment.DESCRIPTORS.items()}
            tracks.append(experiment.run(runner, descriptors, paper, flags.seed))
        if "improved" in this.tracks:
            joined = {kind: np.hstack([one(part).features for part in menu[kind]]) for kind in menu}
            tracks.append(improved_lips.run(runner, one(pooled), joined, improved, flags.seed))
        return {name: tracks[0][name] | tracks[-1][name] for name in tracks[0]}

    folds = sum(len(set(one(pooled).speakers)) for one in described)
    plan = f"for each of {folds} held-out speakers, {', and '.join(plans)}"
    with this.runner("Lip reading", plan, planned) as runner:
        outcomes = [folds_of(runner, one) for one in described]

    readings = {}
    for corpus, one, outcome in zip(corpora, described, outcomes, strict=True):
        reading = readings[corpus.name] = report.Reading(corpus, one(pooled), outcome, flags.budget)
        stem = flags.out / "lipreading" / corpus.name
        this.publish(report.table(reading, settings), stem, {corpus.name: one(pooled).checksum})
        report.draw_confusion(reading, stem.with_suffix(".png"))
        say(f"Drew the confusion matrices in {stem}.png.")
    return readings


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("ouluvs_loso", __doc__, data="the folder that holds the corpus")
    parser.add_argument(
        "--corpus",
        choices=CORPORA,
        default="ouluvs",
        help="demo is synthetic and needs no data (default: ouluvs)",
    )
    add_clip_flags(parser)
    this = Invocation(parser, argv, "lipreading")
    readings = read_lips(this, [find_corpus(this.flags.corpus, this.flags.data_dir, this.cache)])
    if "ouluvs" in readings:
        checksums = {"ouluvs": readings["ouluvs"].descriptors.checksum}
        this.publish(table5(readings, {}, this.flags.budget), this.flags.out / "sui2017/table5", checksums)


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
