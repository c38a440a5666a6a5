"""Table 2 of Sui et al. 2017: the test error of mSDAs tuned by an expert and by a particle swarm."""

import sys
from collections.abc import Sequence

from reproduction import mnist_command
from reproduction.console import guarded


def main(argv: Sequence[str] | None = None) -> int:
    return guarded(lambda: mnist_command.run(2, __doc__, argv))


if __name__ == "__main__":
    sys.exit(main())
