"""Section 5 of Amaral et al.: tune one hyper-parameter at a time, then repeat the test for each cost."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from reproduction.datasets.splits import Dataset
from reproduction.errors import DivergenceError
from reproduction.experiments.tasks import (
    finetuning_seconds,
    pretraining_seconds,
    require_trained,
    train_classifier,
)
from reproduction.running.runner import Runner, Task
from reproduction.running.store import Result

#: The report's names for the costs, and the auto-encoder's.
COSTS = {"CE": "ce", "MSE": "sse", "EXP": "exp"}
PRETRAINING_EPOCHS = 5
PATIENCE = 5
MASKING = 0.1
#: For the planned time only.
TYPICAL_EPOCHS = 20


@dataclass(frozen=True)
class Network:
    """The five hyper-parameters, with the defaults that tuning starts from.

    ``module`` is "AE", "DAE", or None for no pre-training.
    """

    module: str | None
    layers: int = 2
    units: int = 250
    pretraining_rate: float = 0.03
    finetuning_rate: float = 0.3
    cost: str = "CE"
    tau: float = 1.0


@dataclass(frozen=True)
class Budget:
    """The repetitions, and the candidates for each hyper-parameter.

    A row's squared error grows with its length, so τ is a share of the longest row that a layer rebuilds.
    The fine-tuning rate stops at 1: at 3, a network that is wider, or not pre-trained, often stays at chance.
    """

    repetitions: int
    tuning_repetitions: int
    start_units: int = 250
    finetuning_rate: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0)
    pretraining_rate: tuple[float, ...] = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
    units: tuple[int, ...] = (50, 125, 250, 400)
    layers: tuple[int, ...] = (2, 3, 4)
    tau_shares: tuple[float, ...] = (1, 1 / 4, 1 / 8, 1 / 16)
    most_epochs: int = 200
    rows: int | None = None


BUDGETS = {
    "smoke": Budget(3, 1, 16, (0.3, 1.0), (0.03,), (16,), (2,), (1, 1 / 4), 5, 300),
    "quick": Budget(5, 1, 125, (0.1, 0.3, 1.0), (0.01, 0.03, 0.1), (125, 250), (2, 3), (1, 1 / 4)),
    "standard": Budget(30, 4),
    "large": Budget(30, 10, units=(50, 125, 250, 400, 800, 1600), layers=(2, 3, 4, 5), most_epochs=1000),
}


def _batch_size(rows: int) -> int:
    """The report learns from one row at a time. Small batches come close, at a tenth of the time."""
    return max(10, rows // 250)


def _arguments(network: Network, rows: int, budget: Budget) -> dict[str, Any]:
    stack = {"hidden_units": [network.units] * network.layers, "batch_size": _batch_size(rows)}
    if network.module is None:
        pretraining: dict[str, Any] = {"kind": "ae", "epochs": 0}
    else:
        pretraining = {
            "kind": network.module.lower(),
            "epochs": PRETRAINING_EPOCHS,
            "cost": COSTS[network.cost],
            "tau": network.tau,
            "noise": MASKING,
            "learning_rate": network.pretraining_rate,
        }
    finetuning = {
        "learning_rate": network.finetuning_rate,
        "momentum": 0.0,
        "epochs": budget.most_epochs,
        "patience": PATIENCE,
        "batch_size": _batch_size(rows),
    }
    return {"stack": stack | pretraining, "finetuning": finetuning}


def _seconds(dataset: Dataset, budget: Budget) -> float:
    """The planned time of one network. Its size is not known before the tuning."""
    rows, inputs = dataset.train.X[: budget.rows].shape
    widths = [inputs] + [(budget.start_units + max(budget.units)) / 2] * 2
    pretraining = pretraining_seconds(widths, rows, _arguments(Network("AE"), rows, budget)["stack"])
    epochs = min(TYPICAL_EPOCHS, budget.most_epochs)
    return pretraining + finetuning_seconds(widths, rows, epochs, _batch_size(rows))


def planned_seconds(datasets: Sequence[Dataset], budget: Budget) -> float:
    shared = len(budget.finetuning_rate + budget.units + budget.layers)
    candidates = 3 * shared + 2 * len(budget.pretraining_rate + budget.tau_shares)
    networks = candidates * budget.tuning_repetitions + (2 * len(COSTS) + 2) * budget.repetitions
    return networks * sum(_seconds(dataset, budget) for dataset in datasets)


class Study:
    """The experiment on one data set. Repetition i has one seed, whatever the network, so runs are paired."""

    def __init__(self, runner: Runner, dataset: Dataset, budget: Budget, seed: int) -> None:
        self.runner, self.name, self.budget = runner, dataset.name, budget
        arrays = dataset.without_test_labels() | dataset.train.take(slice(budget.rows))._asdict()
        self.rows, self.inputs = arrays["X"].shape
        self.planned = _seconds(dataset, budget)
        self.tuning_data = runner.share({name: array for name, array in arrays.items() if name != "X_test"})
        self.test_data = runner.share(arrays)
        tuning, testing = np.random.default_rng(seed).spawn(2)
        self.tuning_seeds = tuning.integers(2**31, size=budget.tuning_repetitions).tolist()
        self.test_seeds = testing.integers(2**31, size=budget.repetitions).tolist()
        self.trace: list[dict[str, Any]] = []

    def _train(self, network: Network, data: str, seeds: list[int]) -> list[Result]:
        arguments = _arguments(network, self.rows, self.budget)
        return self.runner.run(
            Task(train_classifier, data, arguments | {"seed": seed}, self.planned) for seed in seeds
        )

    def rank(self, network: Network, parameter: str, values: Sequence[float]) -> list[Network]:
        """``network`` with each value that never diverges, by rising mean validation error.

        A tie goes to the present value, and then to the earlier one. Where the error is at its floor, ties
        would otherwise lead to the slowest rate, whose runs stop early on a plateau.
        """
        candidates = [replace(network, **{parameter: value}) for value in values]  # type: ignore[arg-type]
        runs = self.runner.each(lambda c: self._train(c, self.tuning_data, self.tuning_seeds), candidates)
        scores = {}
        for candidate, results in zip(candidates, runs, strict=True):
            errors = [float(result["validation_error"]) for result in results if "diverged" not in result]
            if len(errors) == len(results):
                scores[candidate] = round(float(np.mean(errors)), 6)
            step = {"tuned": parameter, "validation_errors": errors, "mean": scores.get(candidate)}
            self.trace.append(asdict(candidate) | step)
        if not scores:
            raise DivergenceError(f"{self.name}, {network.module}: every value of {parameter} diverged.")
        return sorted(scores, key=lambda candidate: (scores[candidate], candidate != network))

    def tune(self, module: str | None) -> Network:
        """All but τ, in turn, with cross-entropy."""
        network = Network(module, units=self.budget.start_units)
        for parameter in ("finetuning_rate", "pretraining_rate", "units", "layers"):
            if module is not None or parameter != "pretraining_rate":
                network = self.rank(network, parameter, getattr(self.budget, parameter))[0]
        return network

    def test(self, network: Network) -> dict[str, Any]:
        what = f"{self.name}, {network.module}/{network.cost}"
        results = self._train(network, self.test_data, self.test_seeds)
        return {"network": asdict(network), "results": [require_trained(result, what) for result in results]}

    def test_exp(self, network: Network) -> dict[str, Any]:
        """Tune τ and test. A τ that overflows in any repetition is rejected for the next best."""
        taus = [max(self.inputs, network.units) * share for share in self.budget.tau_shares]
        *preferred, last = self.rank(replace(network, cost="EXP"), "tau", taus)
        for candidate in preferred:
            try:
                return self.test(candidate)
            except DivergenceError:
                self.trace.append(asdict(candidate) | {"tuned": "tau", "validation_errors": [], "mean": None})
        return self.test(last)

    def columns(self, module: str | None) -> dict[str, Any]:
        """The columns of Table 3 that follow from tuning one module."""
        network = self.tune(module)
        if module is None:
            return {"control": self.test(network)}
        columns = {f"{module}/EXP": self.test_exp(network)}
        columns |= {f"{module}/{cost}": self.test(replace(network, cost=cost)) for cost in ("CE", "MSE")}
        if module == "AE":
            columns |= dict.fromkeys(("AE/none", "DAE/none"), self.test(replace(network, module=None)))
        return columns

    def run(self) -> dict[str, Any]:
        """``columns`` has each column's network and results. ``control`` is no pre-training, tuned itself."""
        parts = self.runner.each(self.columns, ("AE", "DAE", None))
        return {
            "columns": {name: column for part in parts for name, column in part.items()},
            "tuning": sorted(self.trace, key=lambda step: str(step["module"])),
            "seeds": self.test_seeds,
            "batch_size": _batch_size(self.rows),
        }


def run(runner: Runner, datasets: Sequence[Dataset], budget: Budget, seed: int) -> dict[str, dict[str, Any]]:
    """The outcome of :meth:`Study.run` for each data set."""
    outcomes = runner.each(lambda dataset: Study(runner, dataset, budget, seed).run(), datasets)
    return {dataset.name: outcome for dataset, outcome in zip(datasets, outcomes, strict=True)}
