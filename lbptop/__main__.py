"""``python -m lbptop VIDEO... -o OUT.npz``"""

import sys
from collections.abc import Sequence

from lbptop._flags import parse


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    flags = parse(argv)
    try:
        # Imported late, so that --help waits for neither Numba nor OpenCV.
        from lbptop._command import run

        run(flags)
    except (ValueError, OSError, MemoryError) as error:
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
