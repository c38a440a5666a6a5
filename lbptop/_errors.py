"""The error that tells a bad clip from a bad setting."""

from collections.abc import Iterator
from contextlib import contextmanager


class ClipError(ValueError):
    """One clip is unreadable, empty, too small, too large or faceless. Other clips may be fine.

    A bad setting, which would fail on every clip, is a plain ``ValueError``.
    """


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Put ``name`` before the cause of a ``ClipError``, and turn a failed read into one."""
    try:
        yield
    except ClipError as error:
        raise ClipError(f"{name}: {error}") from None
    except OSError as error:
        raise ClipError(f"{name}: {error.strerror or error}") from None
