"""Dates as features: the days elapsed, the weekday, and the place in the year."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache

import numpy as np

from reproduction.datasets.user.cells import is_missing

#: The days since 1970, a column for each weekday, and the sine and cosine of the place in the year.
WIDTH = 10
#: The orders of a date in digits whose year does not come first in full, with their formats.
ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}
_CLEAR = ("%Y %m %d", "%Y %m", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%b %Y")

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_WEEKDAY, _DAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?", r"\d\d?(?:st|nd|rd|th)?"
#: What looks like a date or a time, whether or not it can be read.
DATE = re.compile(
    rf"{_WEEKDAY}(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|(?:19|20)\d\d-[01]\d|\d\d?:\d\d(?::\d\d)?"
    rf"|(?:(?:\d{{4}}|{_DAY})[-./ ]+)?{_MONTH}[-/ ](?:{_DAY},? )?\d{{2,4}})(?:[T ,].*)?",
    re.I,
)
_PARTS = re.compile(rf"{_WEEKDAY}(.*?)(?:(?:T|,? +)(\d\d?)(:\d\d.*?) ?(?:([ap])m)?)?$", re.I)


@lru_cache(100_000)
def _day(text: str, order: str) -> date | None:
    words = re.sub(r"[-/., ]+|(?<=\d)(?:st|nd|rd|th)\W+", " ", re.sub(_MONTH, r"\1", text.lower()))
    for form in (*_CLEAR, *ORDERS.get(order, ())):
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None


def _moment(cell: str, order: str) -> datetime | None:
    day, hour, rest, half = _PARTS.findall(" ".join(cell.split())[:80])[0]
    hours = int(hour or 0) if not half else int(hour) % 12 + 12 * (half.lower() == "p")
    with suppress(ValueError, TypeError):
        clock = time.fromisoformat(f"{hours:02}{re.sub('UTC|GMT', 'Z', rest).replace(' ', '')}")
        return datetime.combine(_day(day, order), clock)  # type: ignore[arg-type]
    return None


def unreadable(cells: Sequence[str], order: str) -> str | None:
    """The first cell that is neither missing nor a date in this order."""
    return next((c for c in dict.fromkeys(cells) if not is_missing(c) and not _moment(c, order)), None)


def orders_of(cells: Sequence[str], wish: str | None = None) -> list[str]:
    """The orders in which all the cells can be read. It is ``[""]`` if they need none.

    Of several that fit, the ``wish`` is taken. Unwished, a short year comes first only before dashes.
    """
    if (first := unreadable(cells, "")) is None:
        return [""]
    tried = [order for order in ORDERS if order != "ymd" or "-" in first[:3] or order == wish]
    fitting = [order for order in tried if unreadable(cells, order) is None]
    return [wish] if wish and wish in fitting else fitting


def fault(cells: Sequence[str]) -> str:
    """The cell at which the order that fits longest fails."""
    return max(
        (unreadable(cells, order) or "" for order in ORDERS), key=lambda c: cells.index(c) if c else -1
    )


def features(cells: Sequence[str], order: str) -> np.ndarray:
    """Float64 of shape (cells, ``WIDTH``), all NaN for a missing one. The weekday is that of its own zone."""
    places = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    values = np.full((len(places), 3), np.nan)
    for cell, at in places.items():
        if moment := _moment(cell, order):
            local = moment.replace(tzinfo=None)
            elapsed = local - datetime(1970, 1, 1) - (moment.utcoffset() or timedelta())
            values[at] = elapsed / timedelta(1), local.weekday(), local.timetuple().tm_yday - 1
    days, weekday, day = values[[places[cell] for cell in cells]].T
    angle, weekdays = 2 * np.pi * day / 365.25, weekday[:, None] == np.arange(7)
    return np.where(np.isnan(days)[:, None], np.nan, np.c_[days, weekdays, np.sin(angle), np.cos(angle)])
