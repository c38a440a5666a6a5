"""The one rule for choosing among candidates, so that no choice hangs on rounding or on a sort."""

from collections.abc import Callable, Iterable
from math import isclose, isnan
from typing import TypeVar

#: Losses that differ by less than this share are tied. Sums of the same terms in another order do.
TIED = 1e-9
T = TypeVar("T")


def first_best(candidates: Iterable[T], loss: Callable[[T], float]) -> T:
    """The first of those that are tied for the lowest loss. Candidates are listed from the simplest."""
    scored = [(loss(one), one) for one in candidates]
    least = min((value for value, _ in scored if not isnan(value)), default=0)
    return next((one for value, one in scored if isclose(value, least, rel_tol=TIED)), scored[0][1])


def ranked(candidates: Iterable[T], loss: Callable[[T], float]) -> list[T]:
    """All of them, each the :func:`first_best` of the rest."""
    rest, order = {at: (loss(one), one) for at, one in enumerate(candidates)}, []
    while rest:
        order.append(rest.pop(first_best(rest, lambda at: rest[at][0]))[1])
    return order
