"""Parsing flags, talking to the user and failing. It loads no heavy library, so a command can start fast."""

import argparse
import io
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from pathlib import Path

from reproduction.errors import UserError


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def folder(text: str) -> Path:
    return Path(text).expanduser()


def say(message: str) -> None:
    """Messages go to standard error, which leaves standard output to the tables."""
    print(message, file=sys.stderr, flush=True)


def guarded(job: Callable[[], int | None]) -> int:
    """Run ``job`` and return the exit status. What a user can mend is one message, with no traceback."""
    resume = "Finished work is kept: the same command goes on from there."
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # loky replaces a worker whose memory has grown, as it does with wide layers. No task is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
    try:
        return job() or 0
    except (UserError, OSError) as error:
        say(f"error: {error}")
        return 2
    except (BrokenExecutor, MemoryError):
        say(f"error: A worker was killed, or memory ran out. Try fewer --jobs. {resume}")
        return 1
    except KeyboardInterrupt:
        say(f"Interrupted. {resume}")
        return 130
