"""Pieces of notes and error messages."""

from collections.abc import Callable, Sequence

Note = Callable[[str], None]


def shown(text: str) -> str:
    """A user's text in quotes, cut short and with no control characters."""
    return repr(str(text) if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[str], most: int = 12) -> str:
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
