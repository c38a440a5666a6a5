"""Table 2 of Sui et al.: stacks tuned by an expert, against stacks tuned by the swarm."""

from dataclasses import dataclass, replace
from typing import Any

from reproduction.datasets.splits import Dataset
from reproduction.experiments import improved
from reproduction.experiments.pso_msda import Swarm, Training, search, train_best
from reproduction.experiments.tasks import require_trained, train_classifier
from reproduction.running.runner import Runner, Task
from reproduction.search.effort import Effort
from reproduction.search.space import Ranges

#: The columns and depths of the table. The longest go first, so that the workers finish together.
CELLS = (("Human", 2), ("PSO", 3), ("PSO", 2), ("PSO", 1), ("Human", 1))
#: Table 3's human-tuned layer. The paper gives no second layer, so this one is repeated.
HUMAN = {"kind": "mdae", "cost": "ce", "noise_model": "gaussian", "noise": 0.5, "learning_rate": 0.2}


@dataclass(frozen=True)
class Budget:
    """``rows`` limits the training rows of every model, and is for the smoke budget alone."""

    swarm: Swarm
    human: Training
    tuned: Training
    human_units: int = 1000
    rows: int | None = None


_SMOKE = Budget(Swarm(3, 2, 1, 200, Ranges(units=(8, 32))), Training(1, 3), Training(1, 3), 32, 1000)
_NARROW = Ranges(units=(100, 800))
BUDGETS = {
    "mnist": {
        "smoke": _SMOKE,
        "quick": Budget(Swarm(8, 5, 1, 3000, _NARROW), Training(3, 8), Training(3, 8)),
        "standard": Budget(Swarm(10, 10, 2, 2500), Training(50, 50), Training(25, 50)),
        "large": Budget(Swarm(20, 20, 10), Training(300, 200), Training(300, 200)),
    },
    "digits": {
        "smoke": _SMOKE,
        "quick": Budget(Swarm(6, 4, 2, None, _NARROW), Training(15, 60), Training(15, 60)),
        "standard": Budget(Swarm(10, 10, 5), Training(50, 100), Training(50, 100)),
        "large": Budget(Swarm(20, 20, 50), Training(300, 300), Training(300, 300)),
    },
}
#: The ``improved`` track spends this on each depth.
EFFORTS = {
    "mnist": {
        "smoke": Effort(0.2, 0.2),
        "quick": Effort(30, 70),
        "standard": Effort(300, 1200),
        "large": Effort(3600, 10_800),
    },
    "digits": {
        "smoke": Effort(0.2, 0.2),
        "quick": Effort(10, 15),
        "standard": Effort(100, 150),
        "large": Effort(1000, 1500),
    },
}
DEPTHS = (3, 2, 1)


def _training_seconds(dataset: Dataset, budget: Budget, column: str, layers: int) -> float:
    rows, inputs = dataset.train.X[: budget.rows].shape
    if column == "Human":
        return budget.human.seconds([inputs] + [budget.human_units] * layers, rows)
    return budget.tuned.seconds(budget.swarm.typical_widths(inputs, layers), rows)


def planned_seconds(dataset: Dataset, budget: Budget) -> float:
    searches = [budget.swarm.seconds(dataset.train.X.shape, n) for column, n in CELLS if column == "PSO"]
    return sum(searches) + sum(_training_seconds(dataset, budget, *cell) for cell in CELLS)


def run(runner: Runner, dataset: Dataset, budget: Budget, seed: int) -> list[dict[str, Any]]:
    """For each cell: its column, layers, settings, search, and what ``train_classifier`` returned."""
    train = dataset.train.take(slice(budget.rows))
    data = runner.share(dataset.without_test_labels() | train._asdict())

    def one(cell: tuple[str, int]) -> dict[str, Any]:
        column, layers = cell
        planned = _training_seconds(dataset, budget, column, layers)
        extra = {"seed": seed, "filters": 64}
        if column == "PSO":
            history = search(runner, train.X, layers, budget.swarm, seed)
            outcome = train_best(runner, Task(train_classifier, data, extra, planned), history, budget.tuned)
        else:
            settings = budget.human.arguments(HUMAN | {"hidden_units": [budget.human_units] * layers})
            [result] = runner.run([Task(train_classifier, data, settings | extra, planned)])
            trained = require_trained(result, f"Human, {layers} layers")
            outcome = {"settings": settings, "search": [], "rejected": 0, **trained}
        return {"column": column, "layers": layers, **outcome}

    return runner.each(one, CELLS)


def run_improved(
    runner: Runner, dataset: Dataset, effort: Effort, rows: int | None, seed: int
) -> list[dict[str, Any]]:
    """The PSO column in the ``improved`` track. A row of the table fixes the depth, and nothing else."""
    data = dataset.without_test_labels() | dataset.train.take(slice(rows))._asdict()

    def one(layers: int) -> dict[str, Any]:
        outcome = improved.learn(runner, data, replace(effort, depths=(layers,)), seed, refit=False)
        return outcome | {"column": "PSO", "layers": layers}

    return runner.each(one, DEPTHS)
