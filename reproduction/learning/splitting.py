"""Holding rows out: whole groups if there are groups, and else a like share of each class."""

import warnings
from math import ceil

import numpy as np
from sklearn.model_selection import GroupKFold, StratifiedKFold

from reproduction.errors import UserError


def hold_out(
    rows: int, y: np.ndarray | None, groups: np.ndarray | None, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are kept and those held out, both shuffled: a fifth, but not much over ``most``.

    A row or a group stays if its class would otherwise be lost.
    """
    classes = np.zeros(rows, int) if y is None else np.unique(y, return_inverse=True)[1]
    members = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    possible = np.bincount(classes).max() if groups is None else members.max() + 1
    if (folds := min(max(5, ceil(rows / most)), possible)) > 1:
        splitter = StratifiedKFold if groups is None else GroupKFold
        with warnings.catch_warnings(
            action="ignore", category=UserWarning
        ):  # of classes rarer than the folds
            splits = splitter(folds, shuffle=True, random_state=rng.integers(2**31)).split(
                classes, classes, members
            )
            for kept, fold in splits:
                needed = members[~np.isin(classes, classes[kept])]
                if len(held := fold[~np.isin(members[fold], needed)]):
                    return rng.permutation(np.setdiff1d(np.arange(rows), held)), rng.permutation(held)
    raise UserError(
        "No rows can be held out, as each class has a single row."
        if groups is None
        else "No group can be held out: there are too few, or each is the only one with some class."
    )
