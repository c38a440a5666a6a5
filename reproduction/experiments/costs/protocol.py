"""Section 5 of Amaral et al.: tune one hyper-parameter at a time, then repeat the test for each cost."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reproduction.datasets.splits import Dataset
from reproduction.errors import DivergenceError
from reproduction.experiments.training import Trained, train_classifier
from reproduction.models.settings import Finetuning, Settings, Stack
from reproduction.running.runner import Runner, Task
from reproduction.running.timing import finetuning_seconds, pretraining_seconds
from reproduction.search.ties import ranked

#: The methods: each of the report's modules with each of its costs, beside the auto-encoder's names for them.
MODULES, COSTS = {"AE": "ae", "DAE": "dae"}, {"CE": "ce", "MSE": "sse", "EXP": "exp"}
PRETRAINING_EPOCHS = 5
PATIENCE = 5
MASKING = 0.1
#: For the estimate only.
TYPICAL_EPOCHS = 20


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are where tuning starts. ``module`` is None for no pre-training."""

    module: str | None
    layers: int = 2
    units: int = 250
    pretraining_rate: float = 0.03
    finetuning_rate: float = 0.3
    cost: str = "CE"
    tau: float = 1.0


@dataclass(frozen=True, kw_only=True)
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

    def steps(self, module: str | None) -> dict[str, tuple[float, ...]]:
        """What a tuning goes through, in turn, with the candidates."""
        names = "finetuning_rate", *["pretraining_rate"] * bool(module), "units", "layers"
        return {name: getattr(self, name) for name in names}


BUDGETS = {
    "smoke": Budget(
        repetitions=3,
        tuning_repetitions=1,
        start_units=16,
        finetuning_rate=(0.3, 1.0),
        pretraining_rate=(0.03,),
        units=(16,),
        layers=(2,),
        tau_shares=(1, 1 / 4),
        most_epochs=5,
        rows=300,
    ),
    "quick": Budget(
        repetitions=5,
        tuning_repetitions=1,
        start_units=125,
        finetuning_rate=(0.1, 0.3, 1.0),
        pretraining_rate=(0.01, 0.03, 0.1),
        units=(125, 250),
        layers=(2, 3),
        tau_shares=(1, 1 / 4),
    ),
    "standard": Budget(repetitions=30, tuning_repetitions=4),
    "large": Budget(
        repetitions=30,
        tuning_repetitions=10,
        units=(*Budget.units, 800, 1600),
        layers=(2, 3, 4, 5),
        most_epochs=1000,
    ),
}


@dataclass(frozen=True, kw_only=True)
class Tried(Hyperparameters):
    """A candidate for the ``tuned`` parameter. It has no ``mean`` if it ever diverged."""

    tuned: str
    validation_errors: list[float]
    mean: float | None


@dataclass(frozen=True)
class Column:
    network: Hyperparameters
    runs: list[Trained]


@dataclass(frozen=True)
class Outcome:
    """The ``columns`` of Table 3, and ``control``: no pre-training, tuned itself."""

    columns: dict[str, Column]
    tuning: list[Tried]
    seeds: list[int]
    batch_size: int


class Study:
    """The experiment on one data set. Repetition i has one seed, whatever the network, so runs are paired."""

    def __init__(self, dataset: Dataset, budget: Budget, seed: int) -> None:
        self.name, self.budget = dataset.name, budget
        self.tuning_data = dataset.without_test(budget.rows)
        self.test_data = dataset.without_test_labels(budget.rows)
        rows, self.inputs = self.test_data.X.shape
        # The report learns from one row at a time. Small batches come close, at a tenth of the time.
        self.batch_size = batch = max(10, rows // 250)
        # A network's size is not known before the tuning, which mostly keeps the one that it starts from.
        widths = [self.inputs] + [budget.start_units] * 2
        epochs = min(TYPICAL_EPOCHS, budget.most_epochs)
        self.network_seconds = pretraining_seconds(widths, rows, PRETRAINING_EPOCHS, batch, "sgd")
        self.network_seconds += finetuning_seconds(widths, rows, epochs, batch, "sgd")
        tuning, testing = np.random.default_rng(seed).spawn(2)
        self.tuning_seeds = tuning.integers(2**31, size=budget.tuning_repetitions).tolist()
        self.test_seeds = testing.integers(2**31, size=budget.repetitions).tolist()
        self.trace: list[Tried] = []

    @property
    def estimate(self) -> float:
        budget = self.budget
        candidates = len(MODULES) * len(budget.tau_shares)
        for module in (*MODULES, None):
            # Each step of a tuning but the first has already tried its present value.
            candidates += 1 + sum(len(values) - 1 for values in budget.steps(module).values())
        networks = candidates * budget.tuning_repetitions + (2 * len(COSTS) + 2) * budget.repetitions
        return networks * self.network_seconds

    def settings(self, network: Hyperparameters) -> Settings:
        units, batch = (network.units,) * network.layers, self.batch_size
        stack = Stack(kind="ae", hidden_units=units, epochs=0, batch_size=batch)
        if network.module:
            stack = replace(stack, kind=MODULES[network.module], cost=COSTS[network.cost], tau=network.tau)
            stack = replace(stack, epochs=PRETRAINING_EPOCHS, noise=MASKING)
            stack = replace(stack, learning_rate=network.pretraining_rate)
        tuning = Finetuning(learning_rate=network.finetuning_rate, epochs=self.budget.most_epochs)
        return Settings(stack, replace(tuning, momentum=0.0, patience=PATIENCE, batch_size=batch))

    def _tasks(self, backend: str, network: Hyperparameters, tuning: bool) -> list[Task[Trained]]:
        data, seeds = (self.tuning_data, self.tuning_seeds) if tuning else (self.test_data, self.test_seeds)
        calls = (partial(train_classifier, data, self.settings(network), seed, backend) for seed in seeds)
        return [Task(call, self.network_seconds) for call in calls]

    def rank(
        self, runner: Runner, network: Hyperparameters, parameter: str, values: Sequence[float]
    ) -> list[Hyperparameters]:
        """``network`` with each value that never diverges, by rising mean validation error.

        A tie goes to the present value, and then to the earlier one. Where the error is at its floor, ties
        would otherwise lead to the slowest rate, whose runs stop early on a plateau.
        """
        candidates = [replace(network, **{parameter: value}) for value in values]  # type: ignore[arg-type]
        tasks = (self._tasks(runner.backend, candidate, tuning=True) for candidate in candidates)
        scores = {}
        for candidate, runs in zip(candidates, runner.each(runner.attempt, tasks), strict=True):
            errors = [run.validation_error for run in runs if isinstance(run, Trained)]
            if len(errors) == len(runs):
                scores[candidate] = round(float(np.mean(errors)), 6)
            mean = scores.get(candidate)
            self.trace.append(Tried(**vars(candidate), tuned=parameter, validation_errors=errors, mean=mean))
        if not scores:
            raise DivergenceError(f"{self.name}, {network.module}: every value of {parameter} diverged.")
        return ranked(sorted(scores, key=lambda candidate: candidate != network), scores.__getitem__)

    def tune(self, runner: Runner, module: str | None) -> Hyperparameters:
        """All but τ, in turn, with cross-entropy."""
        network = Hyperparameters(module, units=self.budget.start_units)
        for parameter, values in self.budget.steps(module).items():
            network = self.rank(runner, network, parameter, values)[0]
        return network

    def test(self, runner: Runner, network: Hyperparameters) -> Column:
        try:
            return Column(network, runner.run(self._tasks(runner.backend, network, tuning=False)))
        except DivergenceError as error:
            raise DivergenceError(f"{self.name}, {network.module}/{network.cost}: {error}") from None

    def test_exp(self, runner: Runner, network: Hyperparameters) -> Column:
        """Tune τ and test. A τ that overflows in any repetition is rejected for the next best."""
        taus = [max(self.inputs, network.units) * share for share in self.budget.tau_shares]
        *preferred, last = self.rank(runner, replace(network, cost="EXP"), "tau", taus)
        for candidate in preferred:
            with suppress(DivergenceError):
                return self.test(runner, candidate)
            self.trace.append(Tried(**vars(candidate), tuned="tau", validation_errors=[], mean=None))
        return self.test(runner, last)

    def columns(self, runner: Runner, module: str | None) -> dict[str, Column]:
        """The columns of Table 3 that follow from tuning one module."""
        network = self.tune(runner, module)
        if module is None:
            return {"control": self.test(runner, network)}
        columns = {f"{module}/EXP": self.test_exp(runner, network)}
        columns |= {f"{module}/{c}": self.test(runner, replace(network, cost=c)) for c in COSTS if c != "EXP"}
        if module == "AE":
            untrained = self.test(runner, replace(network, module=None))
            columns |= {f"{one}/none": untrained for one in MODULES}
        return columns

    def run(self, runner: Runner) -> Outcome:
        parts = runner.each(partial(self.columns, runner), (*MODULES, None))
        columns = {name: column for part in parts for name, column in part.items()}
        tuning = sorted(self.trace, key=lambda step: str(step.module))
        return Outcome(columns, tuning, self.test_seeds, self.batch_size)
