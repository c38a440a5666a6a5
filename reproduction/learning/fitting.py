"""From raw rows to a trained network, for the estimator and the command alike."""

import warnings
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
import psutil
from sklearn.model_selection import GroupKFold, StratifiedKFold

from reproduction.datasets.splits import Data
from reproduction.errors import UserError
from reproduction.learning import procedure
from reproduction.learning.procedure import Learned
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.rows import KEPT_VALUES
from reproduction.models.scaling import Scaling
from reproduction.models.settings import Finetuning
from reproduction.running.codec import encode
from reproduction.running.runner import Runner
from reproduction.search.plan import Plan, TimeAllowance
from reproduction.search.space import MSDA

MAX_CLASSES, VALIDATION_ROWS = 1000, 5000
#: The share of the time limit that the search counts on. The rest lets a slower machine do the same work.
SEARCH_SHARE = 0.75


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


def best_params(learned: Learned) -> dict[str, float | list[float]]:
    """What was chosen, with the prefix ``finetuning_`` for the settings of that stage."""
    stack, finetuning = encode(learned.settings.stack), encode(learned.settings.finetuning) or {}
    names = "hidden_units", "noise", "learning_rate", "epochs", "batch_size"
    chosen = {name: stack[name] for name in names}
    return chosen | {f"finetuning_{name}": value for name, value in finetuning.items()}


def history(learned: Learned) -> pd.DataFrame:
    """A row for each candidate."""
    columns = ["generation", "hidden_units", "noise", "learning_rate", "rounds", "fitness", "error", "spent"]
    return pd.DataFrame([encode(one) | encode(one.settings) for one in learned.search])[columns]


def allowance_for(seconds: float) -> TimeAllowance:
    return TimeAllowance(search=SEARCH_SHARE * seconds, training=seconds)


def not_classes(y: np.ndarray) -> str | None:
    """Why ``y`` cannot serve as class labels, if it cannot."""
    count = len(np.unique(y))
    if count < 2:
        return "has only 1 class"
    if count > MAX_CLASSES or count == len(y) or count > max(20, len(y) / 2):
        return f"has {count:,} different values in {len(y):,} rows, too many to be classes"
    return None


def require_memory(shape: tuple[int, int], seconds: float) -> None:
    """Refuse data whose dense copies and largest network would not fit."""
    rows, inputs = shape
    units = Plan(allowance_for(seconds), rows, inputs, 1).cube.units[1]
    values = 4 * rows * inputs + 2 * min(rows * units, KEPT_VALUES) + 16 * (inputs + 2 * units) * units
    if (needed := 4 * values) > (free := psutil.virtual_memory().available):
        raise UserError(
            f"Fitting {rows:,} rows of {inputs:,} columns, with up to {units:,} units a layer, needs about "
            f"{needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. Use fewer rows or columns."
        )


def compile_steps(backend: str, labelled: bool) -> None:
    """Compile each graph on a toy problem, so that compiling takes none of the search's time."""
    X, finetuning = np.eye(2), Finetuning(epochs=1, learning_rate=0.1)
    for depth in TimeAllowance.depths if labelled else (1,):
        stack = StackedAutoencoder.of(replace(MSDA, hidden_units=(2,) * depth, epochs=1), 0, backend).fit(X)
        if labelled:
            FineTunedClassifier.of(stack, finetuning, 0, backend).fit(X, [0, 1])


def fit_network(
    runner: Runner, X: Any, y: np.ndarray | None, groups: np.ndarray | None, seconds: float, seed: int
) -> Learned:
    """Search for at most ``seconds``, and then train the best stack on all the rows."""
    require_memory(X.shape, seconds)
    train, valid = hold_out(X.shape[0], y, groups, VALIDATION_ROWS, np.random.default_rng(seed))
    scaling, classes = Scaling.of(X), None
    data = Data(scaling(X[train]), X_val=scaling(X[valid]))
    if y is not None:
        classes, codes = np.unique(y, return_inverse=True)
        data = replace(data, y=codes[train], y_val=codes[valid])
    compile_steps(runner.backend, y is not None)
    learned = procedure.learn(runner, data, allowance_for(seconds), seed, refit=True, clock=seconds)
    return replace(learned, network=replace(learned.network, scaling=scaling, classes=classes))
