"""From raw rows to a trained :class:`Network`, for the estimator and the command alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

from reproduction.errors import UserError
from reproduction.experiments import improved
from reproduction.learning.network import Network
from reproduction.learning.scaling import Scaling
from reproduction.learning.splitting import hold_out
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.rows import KEPT_VALUES
from reproduction.running.inline import InlineRunner
from reproduction.search.effort import Effort, Plan
from reproduction.search.stacks import MSDA

MAX_CLASSES, VALIDATION_ROWS = 1000, 5000
#: The share of the time limit that is planned. The rest lets a slower machine do the same work.
PLANNED_SHARE = 0.75


@dataclass(frozen=True)
class Fitted:
    """``outcome`` is that of :func:`reproduction.experiments.improved.learn`."""

    network: Network
    outcome: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        """What was chosen, with the prefix ``finetuning_`` for the settings of that stage."""
        stack, finetuning = (self.outcome["settings"].get(stage, {}) for stage in ("stack", "finetuning"))
        chosen = {name: value for name, value in stack.items() if name not in MSDA}
        return chosen | {f"finetuning_{name}": value for name, value in finetuning.items()}

    @property
    def history(self) -> list[dict[str, Any]]:
        """A flat record for each candidate."""
        names = ("rounds", "fitness", "error", "spent")
        return [
            {"generation": entry["generation"], **entry["settings"], **{name: entry[name] for name in names}}
            for entry in self.outcome["search"]
        ]


def effort_for(seconds: float) -> Effort:
    return Effort(PLANNED_SHARE * seconds, seconds)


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
    units = Plan(effort_for(seconds), rows, inputs, 1).space.units[1]
    values = 4 * rows * inputs + 2 * min(rows * units, KEPT_VALUES) + 16 * (inputs + 2 * units) * units
    if (needed := 4 * values) > (free := psutil.virtual_memory().available):
        raise UserError(
            f"Fitting {rows:,} rows of {inputs:,} columns, with up to {units:,} units a layer, needs about "
            f"{needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. Use fewer rows or columns."
        )


def compile_steps(backend: str, labelled: bool) -> None:
    """Compile each graph on a toy problem, so that compiling takes none of the search's time."""
    X = np.eye(2)
    shared: dict[str, Any] = {"optimizer": "adam", "epochs": 1, "backend": backend, "random_state": 0}
    for depth in Effort.depths if labelled else (1,):
        stack = StackedAutoencoder([2] * depth, **MSDA | shared).fit(X)
        if labelled:
            FineTunedClassifier(stack, **shared).fit(X, [0, 1])


def fit_network(
    runner: InlineRunner, X: Any, y: np.ndarray | None, groups: np.ndarray | None, seconds: float, seed: int
) -> Fitted:
    """Search for at most ``seconds``, and then train the best stack on all the rows."""
    require_memory(X.shape, seconds)
    train, valid = hold_out(X.shape[0], y, groups, VALIDATION_ROWS, np.random.default_rng(seed))
    scaling, classes = Scaling.of(X), None
    data = {"X": scaling(X[train]), "X_val": scaling(X[valid])}
    if y is not None:
        classes, codes = np.unique(y, return_inverse=True)
        data |= {"y": codes[train], "y_val": codes[valid]}
    compile_steps(runner.backend, y is not None)
    outcome = improved.learn(runner, data, effort_for(seconds), seed, refit=True, clock=seconds)
    return Fitted(Network(scaling, outcome["layers"], classes), outcome)
