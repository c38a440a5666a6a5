"""Parsing flags, talking to the user and failing. It loads no heavy library, so a command can start fast."""

import argparse
import io
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from reproduction.errors import UserError

#: JAX has one class for all its errors.
OUT_OF_MEMORY = re.compile("RESOURCE_EXHAUSTED|out of memory|OUT_OF_MEMORY", re.I)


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


@dataclass(frozen=True)
class Request:
    """A command's name and description, and the words that it was given."""

    name: str
    description: str | None
    argv: Sequence[str] | None

    def parser(self) -> argparse.ArgumentParser:
        return argparse.ArgumentParser(f"python -m reproduction.{self.name}", description=self.description)


def door(job: str, module: dict[str, Any]) -> Callable[..., int]:
    """The ``main`` of a module, from its globals. Under ``python -m`` it runs at once.

    ``job`` is a function of this folder. What a user can mend ends in one message, with no traceback.
    """

    def main(argv: Sequence[str] | None = None) -> int:
        resume = "Finished work is kept: the same command goes on from there."
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        # loky replaces a worker whose memory has grown, as it does with wide layers. No task is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        try:
            request = Request(module["__spec__"].name.rpartition(".")[2], module["__doc__"], argv)
            return resolve_name(f"{__package__}.{job}")(request) or 0
        except (UserError, OSError) as error:
            say(f"error: {error}")
            return 2
        except (BrokenExecutor, MemoryError):
            say(f"error: A worker was killed, or memory ran out. Try fewer --jobs. {resume}")
            return 1
        except RuntimeError as error:
            if not OUT_OF_MEMORY.search(str(error)):
                raise
            say(f"error: JAX ran out of memory. Try fewer --jobs, or --backend c. {resume}")
            return 1
        except KeyboardInterrupt:
            say(f"Interrupted. {resume}")
            return 130

    if module["__name__"] == "__main__":
        sys.exit(main())
    return main
