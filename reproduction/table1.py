"""Table 1 of Sui et al. 2017: the ten phrases of OuluVS."""

import sys
from collections.abc import Sequence

from reproduction.command import Invocation, make_parser
from reproduction.console import guarded
from reproduction.datasets.lips import PHRASES
from reproduction.report.lip_tables import table1


def run(argv: Sequence[str] | None) -> None:
    this = Invocation(make_parser("table1", __doc__, trains=False), argv, "sui2017")
    this.publish(table1(PHRASES), this.folder / "table1", {})


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: run(argv))


if __name__ == "__main__":
    sys.exit(main())
