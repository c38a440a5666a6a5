"""The searches that the improved swarm is compared with. All train the same kind of stack in the same way."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np

from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.search.algorithm1 import algorithm1, make_toolbox
from reproduction.search.effort import pretraining_seconds
from reproduction.search.probes import Arrays
from reproduction.search.rounds import ROUNDS, rounds
from reproduction.search.space import Ranges
from reproduction.search.trials import Trials

Build = Callable[[Mapping[str, Any]], StackedAutoencoder]
#: Algorithm 1 needs a depth, and the paper finds this one best.
PAPER_DEPTH, PAPER_PARTICLES = 2, 5


class _Spent(Exception):
    """Ends Algorithm 1, which knows no budget."""


def random_search(trials: Trials, build: Build, data: Arrays, seed: int) -> None:
    """The swarm's start, and then uniform draws from its cube. Each is trained in full."""
    space, rng = trials.plan.space, np.random.default_rng(seed)
    settings = space.settings(space.start)
    while trials.affords(settings, probed=False):
        scores = list(rounds(build(settings), data, trials.plan.probe, probed=False))
        trials.record(settings, scores, trials.cost(settings, probed=False), rounds=len(ROUNDS))
        settings = space.settings(rng.random(space.dimensions))


def tpe_search(trials: Trials, build: Build, data: Arrays, seed: int) -> None:
    """Optuna's TPE from the swarm's start, with successive halving over the same rounds."""
    optuna, space = import_module("optuna"), trials.plan.space
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    epochs = np.cumsum([added for added, _ in ROUNDS]).tolist()
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=epochs[0], reduction_factor=3)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed), pruner=pruner)
    study.enqueue_trial({str(at): share for at, share in enumerate(space.start.tolist())})
    while True:
        trial, position = study.ask(), np.zeros(space.dimensions)
        position[0] = trial.suggest_float("0", 0, 1)
        for at in range(1, 2 + 2 * len(space.settings(position)["noise"])):  # only the layers that exist
            position[at] = trial.suggest_float(str(at), 0, 1)
        if not trials.affords(settings := space.settings(position)):
            return
        scores = []
        for step, score in zip(epochs, rounds(build(settings), data, trials.plan.probe), strict=False):
            scores.append(score)
            trial.report(score.fitness, step)
            if step < epochs[-1] and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            study.tell(trial, scores[-1].fitness)
        trials.record(settings, scores, trials.cost(settings, rounds=len(scores)))


def paper_search(trials: Trials, build: Build, data: Arrays, seed: int) -> None:
    """Algorithm 1 with its own fitness, on linear scales. The probe only measures its picks, for free."""
    space = trials.plan.space
    ranges = Ranges(space.units, space.noise, space.learning_rate)

    def loss(position: np.ndarray) -> float:
        if not trials.affords(settings := ranges.settings(position), probed=False):
            raise _Spent
        stack = build(settings)
        scores = list(rounds(stack, data, trials.plan.probe, probed=False))
        value = float(stack.objective(data["X"])[-1]) if np.isfinite(scores[-1].fitness) else np.inf
        widths, epochs = [trials.plan.inputs, *settings["hidden_units"]], sum(added for added, _ in ROUNDS)
        cost = pretraining_seconds(widths, trials.plan.search_rows, epochs)
        trials.record(settings, scores, cost, rounds=len(ROUNDS), objective=value)
        return value

    bounds, rng = ranges.bounds(PAPER_DEPTH), np.random.default_rng(seed)
    toolbox = make_toolbox(lambda positions: [loss(at) for at in positions], *bounds, rng)
    with suppress(_Spent):
        algorithm1(toolbox, PAPER_PARTICLES, trials.plan.candidates)
