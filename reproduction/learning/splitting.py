"""Holding rows out: whole groups if there are groups, and else a like share of each class."""

import numpy as np

from reproduction.errors import UserError

SHARE = 0.2


def hold_out(
    rows: int, y: np.ndarray | None, groups: np.ndarray | None, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are kept and those held out, both shuffled: a fifth, but not much over ``most``."""
    order, wanted = rng.permutation(rows), int(np.clip(round(SHARE * rows), 1, most))
    classes = np.zeros(rows, int) if y is None else np.unique(y, return_inverse=True)[1][order]
    if groups is None:
        counts, by_class = np.bincount(classes), np.argsort(classes, kind="stable")
        place = np.empty(rows)  # in its class, from 0 to nearly 1
        place[by_class] = np.arange(rows) - np.repeat(counts.cumsum() - counts, counts)
        held = np.zeros(rows, bool)
        held[np.argsort(-(place + 0.5) / counts[classes], kind="stable")[:wanted]] = True
        held &= place > 0
    else:
        members = np.unique(groups, return_inverse=True)[1][order]
        held = _whole_groups(members, classes, wanted, rng)
    if not held.any():
        raise UserError(
            "No rows can be held out, as each class has a single row."
            if groups is None
            else "No group can be held out: there are too few, or each is the only one with some class."
        )
    return order[~held], order[held]


def _whole_groups(
    members: np.ndarray, classes: np.ndarray, wanted: int, rng: np.random.Generator
) -> np.ndarray:
    """A mask of rows. A group stays if it is the last one left with some class."""
    pairs = np.unique(np.stack([members, classes]), axis=1)
    sizes, groups_with = np.bincount(members), np.bincount(pairs[1])
    starts = np.searchsorted(pairs[0], np.arange(len(sizes) + 1))
    taken: list[int] = []
    for group in rng.permutation(len(sizes)):
        its_classes = pairs[1, starts[group] : starts[group + 1]]
        if (groups_with[its_classes] > 1).all() and (not taken or sizes[group] < 2 * wanted):
            groups_with[its_classes] -= 1
            taken.append(group)
            if (wanted := wanted - sizes[group]) <= 0:
                break
    return np.isin(members, taken)
