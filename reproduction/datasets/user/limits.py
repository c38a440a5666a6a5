"""How large a file may be, and how much of it is handled at a time."""

from reproduction.errors import UserError

# For every file.
MAX_COLUMNS = 100_000
MAX_LINE = 16_000_000
MAX_LABEL = 1_000

# For a training file, a workbook or a Parquet file, which is held in memory.
MAX_ROWS = 10_000_000
MAX_VALUES = 250_000_000
MAX_TEXT_BYTES = 2_000_000_000

BLOCK_VALUES = 4_000_000
BLOCK_ROWS = 16_384
#: pandas spends a fixed time on each column of a block, so a wide table needs large blocks.
BLOCK_CHARACTERS = 16_000_000


def block_rows(width: int) -> int:
    return max(1, min(BLOCK_ROWS, BLOCK_VALUES // max(1, width)))


def check_columns(path: object, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"{path} gives {columns:,} columns; the limit is {MAX_COLUMNS:,}.")


def _check(path: object, fault: str, advice: str, rows: int, values: int, size: int) -> None:
    for found, limit, unit in (
        (size, MAX_TEXT_BYTES, "bytes of text"),
        (values, MAX_VALUES, "values"),
        (rows, MAX_ROWS, "rows"),
    ):
        if found > limit:
            raise UserError(
                f"{path} is {fault}: at least {found:,} {unit}, and the limit is {limit:,}. {advice}"
            )


def check_training(path: object, *, rows: int = 0, values: int = 0, size: int = 0) -> None:
    advice = "Fit on a sample of its rows; transform and predict take any number."
    _check(path, "too large to fit on", advice, rows, values, size)


def check_whole(path: object, *, rows: int = 0, values: int = 0, size: int = 0) -> None:
    advice = "Split it, or save it as CSV, of which transform and predict take any length."
    _check(path, "too large to hold in memory", advice, rows, values, size)
