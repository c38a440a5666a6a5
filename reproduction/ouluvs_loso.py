"""Lip reading on one corpus, leaving one speaker out: LBP-TOP with an SVM, and with the swarm's mSDA."""

import sys
from collections.abc import Sequence

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded
from reproduction.datasets.lips import CORPORA, find_corpus
from reproduction.lips_command import add_lip_flags, read_lips
from reproduction.report.lip_tables import table5


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser("ouluvs_loso", __doc__, data="the folder that holds the corpus")
    parser.add_argument(
        "--corpus",
        choices=CORPORA,
        default="ouluvs",
        help="demo is synthetic and needs no data (default: ouluvs)",
    )
    parser.add_argument(
        "--speakers",
        nargs="+",
        metavar="NAME",
        help="hold out only these, to check some rows or to build the table in parts (default: all)",
    )
    add_lip_flags(parser)
    this = Invocation(parser, argv, "lipreading")
    corpus = find_corpus(this.flags.corpus, this.flags.data_dir, this.cache)
    readings = read_lips(this, [corpus], this.flags.speakers)
    if "ouluvs" in readings:
        checksums = {"ouluvs": readings["ouluvs"].descriptors.checksum}
        this.publish(table5(readings, {}, this.flags.budget), this.flags.out / "sui2017/table5", checksums)


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
