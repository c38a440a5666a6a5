"""Lip reading on one corpus, leaving one speaker out: LBP-TOP with an SVM, and with the swarm's mSDA."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict

from tqdm import tqdm

from reproduction.command import Invocation, guarded, make_parser, say
from reproduction.datasets.lips import CORPORA, Corpus, Descriptors, describe_corpus, find_corpus
from reproduction.experiments import lip_reading as experiment
from reproduction.report import lip_reading as report
from reproduction.report.lip_tables import table5


def add_clip_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mouth",
        choices=("detect", "cropped"),
        help="find the mouth in a full face, or take the frames as they are (default: as suits the corpus)",
    )
    parser.add_argument("--skip-bad", action="store_true", help="go on without the clips that cannot be used")


def _describe(this: Invocation, corpus: Corpus) -> dict[str, Descriptors]:
    say(f"{corpus.summary()}\nComputing LBP-TOP descriptors.")
    total = len(corpus.clips) * len(experiment.DESCRIPTORS)
    with tqdm(total=total, desc="Descriptors", unit="clip", disable=None, leave=False) as bar:
        options = {"mouth": this.flags.mouth, "jobs": this.jobs, "skip_bad": this.flags.skip_bad}
        described = {
            kind: describe_corpus(corpus, settings, this.cache, **options, on_clip=bar.update)
            for kind, settings in experiment.DESCRIPTORS.items()
        }
    for name, cause in described["pooled"].skipped.items():
        say(f"Skipped {name}: {cause}")
    return described


def read_lips(this: Invocation, corpora: Sequence[Corpus]) -> dict[str, report.Reading]:
    """Run every fold of every corpus, and write each corpus's files. Bad clips come up first."""
    flags, budget = this.flags, experiment.BUDGETS[this.flags.budget]
    described = [_describe(this, corpus) for corpus in corpora]
    folds = sum(len(set(one["pooled"].speakers)) for one in described)
    plan = f"for each of {folds} held-out speakers, two SVMs and swarms up to depth {max(budget.depths)}"
    planned = sum(experiment.planned_seconds(one["pooled"], budget) for one in described)
    with this.runner("Lip reading", plan, planned) as runner:
        outcomes = [experiment.run(runner, one, budget, flags.seed) for one in described]

    readings, settings = {}, asdict(budget) | {"descriptors": experiment.DESCRIPTORS}
    for corpus, one, outcome in zip(corpora, described, outcomes, strict=True):
        reading = readings[corpus.name] = report.Reading(corpus, one["pooled"], outcome, flags.budget)
        stem = flags.out / "lipreading" / corpus.name
        this.publish(report.table(reading, settings), stem, {corpus.name: one["pooled"].checksum})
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
