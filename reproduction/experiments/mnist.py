"""The models behind Tables 2 to 4 of Sui et al. Each has a name, and the tables share them."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from reproduction.datasets.splits import Dataset
from reproduction.experiments import improved
from reproduction.experiments.linear_tasks import train_linear
from reproduction.experiments.pso_msda import Swarm, Training, search, train_best
from reproduction.experiments.tasks import require_trained, train_classifier
from reproduction.running.runner import Runs, Task
from reproduction.search.effort import Effort
from reproduction.search.space import Ranges

#: Table 3's human-tuned layer. The paper gives no second layer, so this one is repeated.
HUMAN: dict[str, Any] = {
    "kind": "mdae",
    "cost": "ce",
    "noise_model": "gaussian",
    "noise": 0.5,
    "learning_rate": 0.2,
}
#: The stacks that no search chooses. The DAE and the CAE differ from the expert's in their objective alone.
FIXED: dict[str, dict[str, Any]] = {
    "human-1": HUMAN | {"hidden_units": [1000]},
    "human-2": HUMAN | {"hidden_units": [1000, 1000]},
    "dae-1": HUMAN | {"hidden_units": [1000], "kind": "dae"},
    "dae-2": HUMAN | {"hidden_units": [1000, 1000], "kind": "dae"},
    "cae": HUMAN | {"hidden_units": [1000], "kind": "cae", "contraction": 0.1},
    "control": HUMAN | {"hidden_units": [1000, 1000]},
    "printed": HUMAN
    | {"hidden_units": [1500, 2500], "cost": "paper", "noise": [1.45, 1.37], "learning_rate": 0.01},
}
#: The depth of each of Algorithm 1's searches.
SEARCHED = {"pso-1": 1, "pso-2": 2, "pso-3": 3}
#: The depths from which each improved search chooses.
IMPROVED = {"improved-1": (1,), "improved-2": (2,), "improved-3": (3,)} | dict.fromkeys(
    ("improved", "improved-control"), Effort.depths
)
#: The mask-out levels from which each model with a linear SVM chooses.
LINEAR = {"svm": (None,), "mldae": (0.25, 0.5, 0.75)}


@dataclass(frozen=True)
class Budget:
    """``effort`` is for each improved model. The linear ones choose among ``penalties`` on ``linear_rows``.

    ``rows`` limits the training rows and ``scale`` the fixed widths, for the smoke budget alone.
    """

    swarm: Swarm
    human: Training
    tuned: Training
    printed: Training
    effort: Effort
    linear_rows: int = 50_000
    penalties: tuple[float, ...] = (0.01, 0.03, 0.1)
    rows: int | None = None
    scale: float = 1


_SMOKE = Budget(
    Swarm(3, 2, 1, 200, Ranges(units=(8, 32))),
    Training(1, 3),
    Training(1, 3),
    Training(1, 3),
    Effort(0.2, 0.2),
    linear_rows=200,
    rows=1000,
    scale=0.032,
)
_NARROW = Ranges(units=(100, 800))
BUDGETS = {
    "mnist": {
        "smoke": _SMOKE,
        "quick": Budget(
            Swarm(8, 5, 1, 3000, _NARROW),
            Training(3, 8),
            Training(3, 8),
            Training(1, 4),
            Effort(30, 70),
            5000,
        ),
        "standard": Budget(
            Swarm(10, 10, 2, 2500), Training(50, 50), Training(25, 50), Training(25, 50), Effort(300, 1200)
        ),
        "large": Budget(
            Swarm(20, 20, 10),
            Training(300, 200),
            Training(300, 200),
            Training(300, 200),
            Effort(3600, 10_800),
        ),
    },
    "digits": {
        "smoke": _SMOKE,
        "quick": Budget(
            Swarm(6, 4, 2, None, _NARROW),
            Training(15, 60),
            Training(15, 60),
            Training(15, 60),
            Effort(10, 15),
        ),
        "standard": Budget(
            Swarm(10, 10, 5), Training(50, 100), Training(50, 100), Training(50, 100), Effort(100, 150)
        ),
        "large": Budget(
            Swarm(20, 20, 50), Training(300, 300), Training(300, 300), Training(300, 300), Effort(1000, 1500)
        ),
    },
}


def track_of(name: str) -> str:
    return "improved" if name in IMPROVED else "paper"


def _fixed(name: str, budget: Budget) -> tuple[dict[str, Any], Training]:
    training = budget.printed if name == "printed" else budget.human
    stack = FIXED[name] | {"hidden_units": [round(budget.scale * n) for n in FIXED[name]["hidden_units"]]}
    return stack, replace(training, pretraining_epochs=0) if name == "control" else training


def _linear_seconds(rows: int, inputs: int, q: float | None) -> float:
    return rows * inputs * (2e-7 if q is None else 2e-6)


def _training_seconds(name: str, shape: tuple[int, ...], budget: Budget) -> float:
    rows, inputs = shape
    if name in SEARCHED:
        return budget.tuned.seconds(budget.swarm.typical_widths(inputs, SEARCHED[name]), rows)
    stack, training = _fixed(name, budget)
    return training.seconds([inputs, *stack["hidden_units"]], rows)


def planned_seconds(name: str, dataset: Dataset, budget: Budget) -> float:
    """On one core."""
    rows, inputs = shape = dataset.train.X[: budget.rows].shape
    if name in IMPROVED:
        return budget.effort.seconds(rows)
    if name in LINEAR:
        trials = len(LINEAR[name]) * len(budget.penalties) * min(rows, budget.linear_rows)
        return _linear_seconds(rows + trials, inputs, LINEAR[name][0])
    searching = budget.swarm.seconds(shape, SEARCHED[name]) if name in SEARCHED else 0
    return searching + _training_seconds(name, shape, budget)


def _linear(runner: Runs, name: str, data: dict[str, Any], budget: Budget) -> dict[str, Any]:
    def task(arrays: dict[str, Any], settings: dict[str, Any]) -> Task:
        planned = _linear_seconds(len(arrays["X"]), arrays["X"].shape[1], settings["q"])
        return Task(train_linear, runner.share(arrays), settings, planned)

    fewer = data | {part: data[part][: budget.linear_rows] for part in ("X", "y")}
    options = [{"q": q, "C": C} for q, C in product(LINEAR[name], budget.penalties)]
    errors = [float(one["validation_error"]) for one in runner.run(task(fewer, o) for o in options)]
    best = options[errors.index(min(errors))]
    trials = [{"settings": one, "error": error} for one, error in zip(options, errors, strict=True)]
    return {"settings": {"linear": best}, "trials": trials, **runner.run([task(data, best)])[0]}


def train(runner: Runs, name: str, dataset: Dataset, budget: Budget, seed: int) -> dict[str, Any]:
    """One model's ``settings``, ``validation_error`` and test ``predictions``, and how it was chosen."""
    data = dataset.without_test_labels() | dataset.train.take(slice(budget.rows))._asdict()
    if name in IMPROVED:
        effort = replace(budget.effort, depths=IMPROVED[name])
        return improved.learn(runner, data, effort, seed, refit=False, pretrained=name != "improved-control")
    if name in LINEAR:
        return _linear(runner, name, data, budget)
    planned = _training_seconds(name, data["X"].shape, budget)
    task = Task(train_classifier, runner.share(data), {"seed": seed, "filters": 64}, planned)
    if name in SEARCHED:
        return train_best(
            runner, task, search(runner, data["X"], SEARCHED[name], budget.swarm, seed), budget.tuned
        )
    stack, training = _fixed(name, budget)
    settings = training.arguments(stack)
    [result] = runner.run([replace(task, arguments={**task.arguments, **settings})])
    return {"settings": settings, **require_trained(result, name)}
