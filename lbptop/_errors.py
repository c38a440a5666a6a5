"""The error that tells a bad clip from a bad setting."""

from collections.abc import Iterator
from contextlib import contextmanager


class ClipError(ValueError):
    """One clip is unreadable, empty, too small, too large or faceless. Other clips may be fine.

    A bad setting, which would fail on every clip, is a plain ``ValueError``.
    """


@contextmanager
def naming(name: object, kind: type[ValueError] = ClipError, end: str = "") -> Iterator[None]:
    """Raise a ``ClipError``, or a failed read or write, as a ``kind`` that has ``name`` before the cause."""
    try:
        yield
    except (ClipError, OSError) as error:
        raise kind(f"{name}: {getattr(error, 'strerror', None) or error}{end}") from None
