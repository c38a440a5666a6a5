"""How large a file may be, and how much of it is handled at a time."""

from pathlib import Path

from reproduction.errors import UserError

# For every file.
MAX_COLUMNS = 100_000
MAX_LINE = 16_000_000
MAX_LABEL = 1_000

# For a training file, which is held in memory.
MAX_ROWS = 10_000_000
MAX_VALUES = 250_000_000
MAX_TEXT_BYTES = 2_000_000_000

BLOCK_VALUES = 4_000_000
BLOCK_ROWS = 16_384
#: pandas spends a fixed time on each column of a block, so a wide table needs large blocks.
BLOCK_CHARACTERS = 16_000_000


def block_rows(width: int) -> int:
    return max(1, min(BLOCK_ROWS, BLOCK_VALUES // max(1, width)))


def check_columns(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"{path} gives {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def check_training(path: Path, *, rows: int = 0, values: int = 0, size: int = 0) -> None:
    for found, limit, unit in (
        (size, MAX_TEXT_BYTES, "bytes of text"),
        (values, MAX_VALUES, "values"),
        (rows, MAX_ROWS, "rows"),
    ):
        if found > limit:
            raise UserError(
                f"{path} is too large to fit on: {found:,} {unit}, and the limit is {limit:,}. "
                "Fit on a sample of its rows; transform and predict take any number."
            )
