"""From raw rows to a trained network, for the estimator and the command alike."""

import warnings
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
import psutil
from sklearn.model_selection import GroupKFold, StratifiedKFold

from reproduction.datasets.user.targets import FEW, MAX_CLASSES
from reproduction.errors import UserError
from reproduction.learning import procedure
from reproduction.learning.procedure import Learned
from reproduction.models.ladder.training import Examples
from reproduction.models.scaling import Scaling
from reproduction.running.codec import encode
from reproduction.running.runner import Runner
from reproduction.search.plan import MOST_RAMPED, MOST_UNITS, USUAL_UNITS, WIDE, TimeAllowance
from reproduction.search.trials import Problem

VALIDATION_ROWS = 5000
#: The seconds of one core that two cores get through in a second, and the search's share of them.
TWO_CORES, SEARCH_SHARE = 1.15, 0.4
#: The seconds that it takes to scale, split and hash one value.
VALUE_SECONDS = 8e-8


@dataclass(frozen=True)
class Targets:
    """``y`` is a place in ``classes``, or with none a quantity. It is NaN where a row has no label."""

    y: np.ndarray
    classes: np.ndarray | None = None

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls(np.full(rows, np.nan))

    @classmethod
    def of(cls, labels: np.ndarray, known: np.ndarray, *, classes: bool) -> Self:
        """``labels`` are those of the rows that are ``known``."""
        y, names = np.full(len(known), np.nan), None
        if classes:
            names, labels = np.unique(labels, return_inverse=True)
        y[known] = labels
        return cls(y, names)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.y)

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, y=self.y[rows])


def hold_out(
    rows: int, y: np.ndarray | None, groups: np.ndarray | None, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are kept and those held out, both shuffled: a fifth, but not much over ``most``.

    They are whole groups, or else a like share of each class. One stays if its class would otherwise be lost.
    """
    classes = np.zeros(rows, int) if y is None else np.unique(y, return_inverse=True)[1]
    members = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    possible = np.bincount(classes).max() if groups is None else members.max() + 1
    if (folds := min(max(5, ceil(rows / most)), possible)) > 1:
        kind = StratifiedKFold if groups is None else GroupKFold
        splitter = kind(folds, shuffle=True, random_state=rng.integers(2**31))
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of classes rarer than folds
            for kept, fold in splitter.split(classes, classes, members):
                needed = members[~np.isin(classes, classes[kept])]
                if len(held := fold[~np.isin(members[fold], needed)]):
                    return rng.permutation(np.setdiff1d(np.arange(rows), held)), rng.permutation(held)
    if groups is None:
        raise UserError("No rows can be held out, as each class has a single row.")
    raise UserError("No group can be held out: there are too few, or each is the only one with some class.")


def split(
    targets: Targets, groups: np.ndarray | None, most: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As :func:`hold_out`. If any row has a label, all that have none are kept."""
    rows = np.flatnonzero(targets.known) if targets.known.any() else np.arange(len(targets.y))
    y, members = (
        None if targets.classes is None else targets.y[rows],
        None if groups is None else groups[rows],
    )
    held = rows[hold_out(len(rows), y, members, most, rng)[1]]
    return rng.permutation(np.setdiff1d(np.arange(len(targets.y)), held)), held


def best_params(learned: Learned) -> dict[str, float | list[float]]:
    """The leading network's settings. Released programs know some by the prefix ``finetuning_``."""
    leader = learned.settings.members[0]
    chosen = encode(leader) | {"noise": list(leader.noise[:-1]), "members": len(learned.settings.members)}
    chosen["epochs"] = ceil(leader.steps * leader.batch_size / learned.rows)
    if learned.network.target == "none":
        return chosen
    same = {name: chosen[name] for name in ("epochs", "learning_rate", "batch_size", "push")}
    same |= {"input_noise": leader.noise[0], "dropout": 0.0}
    return chosen | {f"finetuning_{name}": value for name, value in same.items()}


def history(learned: Learned) -> pd.DataFrame:
    """A row for each candidate."""
    columns = ["generation", "hidden_units", "noise", "learning_rate", "rounds", "fitness", "error", "spent"]
    columns += ["steps", "ramps", "reconstruction", "consistency"]
    return pd.DataFrame([encode(one) | encode(one.settings) for one in learned.search])[columns]


def allowance_for(seconds: float, values: int = 0) -> TimeAllowance:
    """What is left of so many ``seconds`` on two cores, once so many ``values`` are prepared."""
    work = TWO_CORES * max(seconds - VALUE_SECONDS * values, seconds / 4)
    return TimeAllowance(search=SEARCH_SHARE * work, training=(1 - SEARCH_SHARE) * work)


def not_classes(y: np.ndarray) -> str | None:
    """Why ``y`` cannot serve as class labels, if it cannot."""
    count = len(np.unique(y))
    if count < 2:
        return "has only 1 class" if count else "has no label"
    if count > MAX_CLASSES or count == len(y) or count > max(FEW, len(y) / 2):
        return f"has {count:,} different values in {len(y):,} rows, too many to be classes"
    return None


def require_memory(shape: tuple[int, int]) -> None:
    """Refuse data whose dense copies and largest network would not fit."""
    rows, inputs = shape
    units = 2 * int(np.clip(inputs, USUAL_UNITS, MOST_UNITS))
    values = 4 * rows * inputs + 16 * (max(inputs, MOST_RAMPED) + units) * units
    if (needed := 4 * values) > (free := psutil.virtual_memory().available):
        raise UserError(
            f"Fitting {rows:,} rows of {inputs:,} columns, with up to {units:,} units a layer, needs about "
            f"{needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. Use fewer rows or columns."
        )


def fit_network(
    runner: Runner,
    X: Any,
    targets: Targets,
    groups: np.ndarray | None,
    seconds: float,
    seed: int,
    reconstructs: bool = True,
) -> Learned:
    """Search, and train the best networks on all the rows, in about so many ``seconds``."""
    require_memory(X.shape)
    rng, y, classes, units = np.random.default_rng(seed), targets.y, targets.classes, None
    if classes is not None and targets.known.sum() == len(classes):
        # With one label a class, the search can only see whether a network learns those.
        parts = rng.permutation(len(y)), np.flatnonzero(targets.known)
    else:
        parts = split(targets, groups, VALIDATION_ROWS, rng)
    if classes is None and targets.known.any():
        units = float(np.nanmean(y)), float(np.nanstd(y))
        y = (y - units[0]) / (units[1] or 1)
    scaling, count = Scaling.of(X), 0 if classes is None else len(classes)
    spans = scaling.spans if X.shape[1] <= WIDE else None  # They make a model's first matrix 8 times as high.
    known, held = (Examples(scaling(X[rows]), y[rows], count, spans) for rows in parts)
    allowance = allowance_for(seconds, X.shape[0] * X.shape[1])
    learned = procedure.learn(runner, Problem(known, held), allowance, seed, reconstructs=reconstructs)
    return replace(learned, network=replace(learned.network, scaling=scaling, classes=classes, units=units))
