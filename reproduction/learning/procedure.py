"""The ``improved`` track: search for a stack, pre-train it, choose how to fine-tune it, and do so.

The tables, lip reading and ``SwarmFeatureLearner`` all run this one procedure.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reproduction.datasets.splits import Data, no_rows
from reproduction.errors import DivergenceError
from reproduction.models.adam import CENTRE_ROWS
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.network import Network
from reproduction.models.settings import Finetuning, Settings, Stack
from reproduction.running.runner import Runner, Task
from reproduction.search import plan as planning
from reproduction.search.fitness import Score, clusters, judged
from reproduction.search.plan import Plan, TimeAllowance, for_rows
from reproduction.search.space import Candidate, rounded
from reproduction.search.swarm import Trials, swarm_search, winner

#: Pre-training that saturates over this percentage of a layer starts again at a third of the rate.
RUNAWAY, MOST_RESTARTS = 75, 2
#: What a fine-tuning starts from. It is a task's first argument, so it travels to each worker once.
Start = tuple[Data, Network]


@dataclass(frozen=True)
class FineTuned:
    """The ``score`` on any validation rows, and the ``predictions`` for any test rows."""

    network: Network
    score: Score | None
    predictions: np.ndarray


def pretrain(X: np.ndarray, stack: Stack, seed: int, backend: str) -> Network:
    return StackedAutoencoder.of(stack, seed, backend).fit(X).network_


def steepened(W: np.ndarray, b: np.ndarray, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A layer whose activations vary by at least 1, about the same means.

    With few inputs they vary by less. The sigmoids are then straight lines, and fine-tuning stalls at the
    best linear model.
    """
    sums = X[:CENTRE_ROWS] @ W
    gain = 1 / float(np.clip(sums.std(axis=0).mean(), 0.1, 1))
    return gain * W, b + (1 - gain) * sums.mean(axis=0)


def finetune(start: Start, finetuning: Finetuning, seed: int, backend: str) -> FineTuned:
    data, (first, *others) = start[0], start[1].layers
    stack = StackedAutoencoder.holding(Network(None, [steepened(*first, data.X), *others]), "adam")
    model = FineTunedClassifier.of(stack, finetuning, seed, backend).fit(data.X, data.y)
    score = judged(model, data.X_val, data.y_val) if len(data.X_val) else None
    return FineTuned(model.network_, score, model.predict(data.X_test) if len(data.X_test) else no_rows())


def try_finetuning(start: Start, finetuning: Finetuning, seed: int, backend: str) -> Score:
    """A trial's network is not worth storing."""
    return finetune(start, finetuning, seed, backend).score or Score(np.inf)


@dataclass(frozen=True)
class Trial:
    """One way to fine-tune, and its score on the validation rows."""

    settings: Finetuning
    error: float
    fitness: float


@dataclass(frozen=True)
class Learned:
    """The last three are for data with labels."""

    network: Network
    settings: Settings
    search: Sequence[Candidate]
    restarts: int
    trials: Sequence[Trial] = ()
    validation_error: float = np.nan
    predictions: np.ndarray = field(default_factory=no_rows)


def _first(data: Data, rows: int, validation_rows: int) -> Data:
    """The first training rows, with a row of any class that they lack, and the first validation rows."""
    kept = np.union1d(np.arange(rows), np.unique(data.y, return_index=True)[1])
    y = data.y[kept] if data.labelled else data.y
    return Data(data.X[kept], y, data.X_val[:validation_rows], data.y_val[:validation_rows])


def search(runner: Runner, data: Data, plan: Plan, seed: int, clock: float = np.inf) -> list[Candidate]:
    """Every candidate of the improved swarm, in order."""
    data = _first(data, plan.search_rows, max(plan.search_rows, 2000))
    if not data.labelled:
        data = replace(data, clusters=runner.call(partial(clusters, data, seed)))
    swarm_search(trials := Trials(runner, data, plan, seed, clock))
    if not np.isfinite(winner(trials.history).fitness):
        raise DivergenceError("Every stack that the swarm tried diverged. Try another seed.")
    return trials.history


def _pretrained(runner: Runner, X: np.ndarray, stack: Stack, seed: int) -> tuple[Network, Stack, int]:
    """The encoders, the settings that made them, and the number of restarts.

    The search favours rates at the edge of what is stable, and a wider stack or a longer run can cross it.
    """
    estimate = planning.pretraining_seconds([X.shape[1], *stack.hidden_units], len(X), stack.epochs)
    for restarts in range(MOST_RESTARTS + 1):
        tried = replace(stack, learning_rate=rounded(stack.learning_rate / 3**restarts))
        network = runner.call(partial(pretrain, X, tried, seed, runner.backend), 0 if restarts else estimate)
        if not stack.epochs or network.saturation(X[:1000]) <= RUNAWAY:
            break
    return network, tried, restarts


def _seconds(start: Start, settings: Finetuning) -> float:
    (rows, inputs), units = start[0].X.shape, [len(b) for _, b in start[1].layers]
    plain = planning.finetuning_seconds([inputs, *units], rows, settings.epochs)
    return plain * (planning.ADVERSARIAL_COST if settings.push else 1)


def _try_finetunings(runner: Runner, start: Start, plan: Plan, epochs: int, seed: int) -> list[Trial]:
    """Each noise, adversarial steps and the other rates, each with the best so far. The best comes first."""
    trials: list[Trial] = []

    def best_with(options: Iterable[Finetuning]) -> Finetuning:
        scaled = {one: for_rows(one, len(start[0].X)) for one in options}
        calls = [(partial(try_finetuning, start, one, seed, runner.backend), one) for one in scaled.values()]
        scores = runner.run(Task(call, _seconds(start, one)) for call, one in calls)
        trials.extend(Trial(one, got.error, got.fitness) for one, got in zip(scaled, scores, strict=True))
        # Noise makes a network less sure of itself, which the Brier score would hold against it.
        trials.sort(key=lambda trial: (trial.error, trial.fitness))
        return trials[0].settings

    first_rate, *rates = (rounded(rate * plan.pace, 2) for rate in planning.RATES)
    best = Finetuning(epochs=epochs, dropout=planning.DROPOUT, learning_rate=first_rate)
    best = best_with(replace(best, input_noise=rounded(level * plan.spread, 2)) for level in planning.NOISES)
    if best.input_noise:
        best = best_with([planning.adversarial(best)])
    best_with(replace(best, learning_rate=rate) for rate in rates)
    return trials


def learn(
    runner: Runner,
    data: Data,
    allowance: TimeAllowance,
    seed: int,
    *,
    refit: bool,
    clock: float = np.inf,
    pretrained: bool = True,
) -> Learned:
    """``data`` has shuffled rows in [0, 1]. ``clock`` bounds the search's real seconds.

    With ``refit``, the last network also trains on the validation rows. If not ``pretrained``, the chosen
    stack is fine-tuned from random weights, as a control.
    """
    plan = Plan.of(allowance, data.X)
    history = search(runner, data, plan, seed, clock)
    choice = plan.widened(winner(history).settings) if data.labelled else winner(history).settings
    last = data
    if refit:
        X, y = np.concatenate([data.X, data.X_val]), np.concatenate([data.y, data.y_val])
        last = Data(X, y, X_test=data.X_test)

    stack = plan.pretraining(choice, data.labelled)
    stack = stack if pretrained else replace(stack, epochs=0)
    network, stack, restarts = _pretrained(runner, last.X, stack, seed)
    if not data.labelled:
        return Learned(network, Settings(stack), history, restarts)

    epochs, trial_rows = plan.finetuning(choice.hidden_units)
    trials = _try_finetunings(runner, (_first(data, trial_rows, 10_000), network), plan, epochs, seed)
    start, final = (last, network), for_rows(trials[0].settings, len(last.X))
    tuned = runner.call(partial(finetune, start, final, seed, runner.backend), _seconds(start, final))
    error = (tuned.score or trials[0]).error
    return Learned(tuned.network, Settings(stack, final), history, restarts, trials, error, tuned.predictions)
