"""Checks that a command's outputs can be written, and would replace nothing that a user needs."""

from collections.abc import Sequence
from pathlib import Path

from reproduction.errors import UserError
from reproduction.files import require_writable

#: The name of the first array of every model file.
MODEL_MARK = b"header.npy"


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path | None]) -> None:
    for output in outputs:
        if output.is_dir():
            raise UserError(f"{output} is a folder. Give -o the name of a file.")
        if output.exists() and any(path and path.exists() and output.samefile(path) for path in inputs):
            raise UserError(f"{output} is an input, and would be lost. Give -o another name.")
        require_writable(output.parent, "-o")


def check_replaced(path: Path, kind: str, *marks: bytes) -> None:
    """``fit`` replaces only files of its own, which have one of the ``marks`` near their start."""
    if path.is_file():
        with path.open("rb") as file:
            if (start := file.read(300)) and not any(mark in start for mark in marks):
                raise UserError(f"{path} is not {kind}, and would be lost. Give -o another name.")


def check_no_model(path: Path) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if file.read(30 + len(MODEL_MARK)).endswith(MODEL_MARK):
                raise UserError(f"{path} is a model, and would be lost. Give -o another name.")
