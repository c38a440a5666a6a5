"""Table 3 of Sui et al. 2017: the settings of the expert and of the swarm, and the printed ones trained."""

import sys
from collections.abc import Sequence

from reproduction import mnist_command
from reproduction.console import guarded


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: mnist_command.run(3, __doc__, argv))


if __name__ == "__main__":
    sys.exit(main())
