"""Table 5 of Sui et al. 2017: lip reading on OuluVS, and below it on AVLetters and MIRACL-VC1."""

import sys
from collections.abc import Sequence

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded, say
from reproduction.datasets.lips import CorpusNotFound, find_corpus
from reproduction.errors import UserError
from reproduction.files import require_writable
from reproduction.lips_command import add_lip_flags, read_lips
from reproduction.report.lip_tables import table5

TITLES = {"ouluvs": "OuluVS", "avletters": "AVLetters", "miracl": "MIRACL-VC1"}


def run(argv: Sequence[str] | None) -> None:
    parser = make_parser(
        "table5", __doc__, data="the folder that holds the corpora; any that is missing is not run"
    )
    add_lip_flags(parser)
    this = Invocation(parser, argv, "sui2017")
    flags = this.flags
    require_writable(flags.out / "lipreading")
    if flags.data_dir is not None and not flags.data_dir.is_dir():
        raise UserError(f"--data-dir {flags.data_dir} is not a folder.")
    corpora, missing = [], {}
    for name, title in TITLES.items():
        try:
            corpora.append(find_corpus(name, flags.data_dir, this.cache))
        except CorpusNotFound as error:
            say(f"Not run: {error}")
            missing[name] = title
    readings = read_lips(this, corpora) if corpora else {}
    checksums = {name: reading.descriptors.checksum for name, reading in readings.items()}
    this.publish(table5(readings, missing, flags.budget), this.folder / "table5", checksums)


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
