"""The four ways in which a model of Tables 2 to 4 is chosen and trained. Estimates are for one core."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any, Protocol

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from reproduction.datasets.splits import Data, no_rows
from reproduction.experiments.mnist.budgets import Budget
from reproduction.experiments.pso_msda import Swarm, search, train_best
from reproduction.experiments.training import Trained, Training, train_classifier
from reproduction.learning.procedure import classes_of, learn
from reproduction.models.linear import linear_denoiser, linear_features
from reproduction.models.settings import Ladders, Settings, Stack
from reproduction.running.runner import Runner, Task
from reproduction.running.timing import ENCODER_SHARE, linear_svm_seconds
from reproduction.search.plan import TimeAllowance
from reproduction.search.space import Candidate
from reproduction.search.ties import first_best

FILTERS = 64


@dataclass(frozen=True)
class Linear:
    """The mask-out level of an mLDAE, if there is one, and the C of the SVM."""

    q: float | None
    C: float


@dataclass(frozen=True)
class LinearSettings:
    linear: Linear


@dataclass(frozen=True)
class History:
    """How a model was chosen. ``trials`` are a method's own, and are only kept on record.

    ``saturated`` is the percentage of such codes after pre-training, in the layer that has the most.
    """

    search: Sequence[Candidate] = ()
    trials: Sequence[Any] = ()
    rejected: int = 0
    restarts: int = 0
    best_epoch: int | None = None
    saturated: float | None = None


@dataclass(frozen=True)
class Outcome:
    settings: LinearSettings | Settings | Ladders
    validation_error: float
    predictions: np.ndarray
    history: History = field(default_factory=History)
    filters: np.ndarray = field(default_factory=no_rows)


class Learner(Protocol):
    def plan(self, budget: Budget) -> object:
        """All that it takes from a reading."""

    def train(self, runner: Runner, data: Data, budget: Budget, seed: int) -> Outcome: ...

    def estimate(self, shape: tuple[int, ...], budget: Budget) -> float: ...


def _call(runner: Runner, data: Data, training: Training, seed: int, stack: Stack) -> partial[Trained]:
    return partial(train_classifier, data, training.settings(stack), seed, runner.backend, FILTERS)


def _outcome(settings: Settings, trained: Trained, history: History) -> Outcome:
    history = replace(history, best_epoch=trained.best_epoch, saturated=trained.saturated)
    return Outcome(settings, trained.validation_error, trained.predictions, history, trained.filters)


@dataclass(frozen=True)
class Fixed:
    """A stack that no search chooses. The ``printed`` one has the costs and the epochs of the swarm's."""

    stack: Stack
    pretrained: bool = True
    printed: bool = False

    def plan(self, budget: Budget) -> tuple[Stack, Training]:
        units = tuple(round(budget.scale * n) for n in self.stack.hidden_units)
        stack, training = replace(self.stack, hidden_units=units), budget.training
        if self.printed:
            theirs, training = budget.swarm.stack, budget.tuned or training
            stack = replace(stack, cost=theirs.cost, curvature=theirs.curvature, decoder=theirs.decoder)
            both, names = (training, budget.printed or training), ("pretraining_epochs", "finetuning_epochs")
            training = replace(training, **{name: min(getattr(one, name) for one in both) for name in names})
        return stack, training if self.pretrained else replace(training, pretraining_epochs=0)

    def train(self, runner: Runner, data: Data, budget: Budget, seed: int) -> Outcome:
        stack, training = self.plan(budget)
        trained = runner.call(_call(runner, data, training, seed, stack), self.estimate(data.X.shape, budget))
        return _outcome(training.settings(stack), trained, History())

    def estimate(self, shape: tuple[int, ...], budget: Budget) -> float:
        stack, training = self.plan(budget)
        return training.seconds([shape[1], *stack.hidden_units], shape[0])


@dataclass(frozen=True)
class Searched:
    """Algorithm 1 at one depth, or a pick at ``random`` from the same ranges."""

    layers: int
    random: bool = False

    def plan(self, budget: Budget) -> tuple[Swarm, Training]:
        swarm = budget.swarm
        if self.random:  # further picks stand in for one that diverges
            picks = Swarm(particles=10, generations=1, epochs=1, fitness="none")
            swarm = replace(picks, ranges=swarm.ranges, stack=swarm.stack, retreat=swarm.retreat)
        return swarm, budget.tuned or budget.training

    def train(self, runner: Runner, data: Data, budget: Budget, seed: int) -> Outcome:
        swarm, training = self.plan(budget)
        history = search(runner, data.X, self.layers, swarm, seed)
        call = partial(_call, runner, data, training, seed)
        estimate, _ = self.training_seconds(data.X.shape, budget)

        def seconds(stack: Stack) -> float:
            return training.seconds([data.X.shape[1], *stack.hidden_units], len(data.X))

        stack, trained, rejected = train_best(
            runner, history, call, estimate, swarm.stack, seconds, swarm.retreat
        )
        return _outcome(training.settings(stack), trained, History(history, rejected=rejected))

    def training_seconds(self, shape: tuple[int, ...], budget: Budget) -> tuple[float, float]:
        """What the pick takes in full, if it is a typical stack and if it is the widest."""
        (swarm, training), (rows, inputs) = self.plan(budget), shape
        widest = [inputs] + [swarm.ranges.units[1]] * self.layers
        return training.seconds(swarm.typical_widths(inputs, self.layers), rows), training.seconds(
            widest, rows
        )

    def estimate(self, shape: tuple[int, ...], budget: Budget) -> float:
        return self.plan(budget)[0].seconds(shape, self.layers) + self.training_seconds(shape, budget)[0]


@dataclass(frozen=True)
class Improved:
    """The improved procedure, choosing among these ``depths``. It ends up training on all the rows."""

    depths: tuple[int, ...] = TimeAllowance.depths
    reconstructs: bool = True

    def plan(self, budget: Budget) -> None:
        return None

    def train(self, runner: Runner, data: Data, budget: Budget, seed: int) -> Outcome:
        allowance = replace(budget.improved, depths=self.depths)
        learned = learn(runner, classes_of(data), allowance, seed, reconstructs=self.reconstructs)
        predictions = learned.network.predict(data.X_test)
        return Outcome(learned.settings, learned.validation_error, predictions, History(learned.search))

    def estimate(self, shape: tuple[int, ...], budget: Budget) -> float:
        return budget.improved.search + budget.improved.training * (1 if self.reconstructs else ENCODER_SHARE)


def train_linear(data: Data, settings: Linear) -> Outcome:
    parts = [data.X, data.X_val, data.X_test]
    if settings.q is not None:
        W, b = linear_denoiser(data.X, settings.q)
        parts = [linear_features(rows, W, b) for rows in parts]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        machine = LinearSVC(C=settings.C, dual=True, tol=0.1, random_state=0).fit(parts[0], data.y)
    error = 100 * (1 - machine.score(parts[1], data.y_val))
    return Outcome(LinearSettings(settings), error, machine.predict(parts[2]))


@dataclass(frozen=True)
class LinearSvm:
    """On the pixels, or on the features of an mLDAE with one of these mask-out ``levels``."""

    levels: tuple[float | None, ...] = (None,)

    def plan(self, budget: Budget) -> None:
        return None

    def _seconds(self, rows: int, inputs: int) -> float:
        return linear_svm_seconds(rows, inputs) * (10 if any(self.levels) else 1)

    def train(self, runner: Runner, data: Data, budget: Budget, seed: int) -> Outcome:
        fewer = replace(data, X=data.X[: budget.linear_rows], y=data.y[: budget.linear_rows])
        options = [Linear(q, C) for q, C in product(self.levels, budget.penalties)]
        tasks = (Task(partial(train_linear, fewer, one), self._seconds(*fewer.X.shape)) for one in options)
        errors = [outcome.validation_error for outcome in runner.run(tasks)]
        trials = [{"settings": one, "error": error} for one, error in zip(options, errors, strict=True)]
        final = partial(train_linear, data, options[first_best(range(len(options)), errors.__getitem__)])
        return replace(runner.call(final, self._seconds(*data.X.shape)), history=History(trials=trials))

    def estimate(self, shape: tuple[int, ...], budget: Budget) -> float:
        trials = len(self.levels) * len(budget.penalties) * min(shape[0], budget.linear_rows)
        return self._seconds(shape[0] + trials, shape[1])
