"""The searches that are compared. All train the same kind of stack in the same way."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from reproduction.experiments.searches.plan import STAGE_EPOCHS, STAGES, pretraining_seconds
from reproduction.experiments.searches.trials import Trials, stages, swarm_search
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.search.algorithm1 import algorithm1, make_toolbox
from reproduction.search.fitness import Score
from reproduction.search.space import Choice, Ranges

#: Algorithm 1 needs a depth, and the paper finds this one best.
PAPER_DEPTH, PAPER_PARTICLES = 2, 5


class _Spent(Exception):
    """Ends Algorithm 1, which knows no budget."""


def _train(trials: Trials, choice: Choice, probed: bool) -> tuple[StackedAutoencoder, Iterator[Score]]:
    stack = StackedAutoencoder.of(trials.plan.stack(choice), trials.seed, trials.runner.backend)
    return stack, stages(stack, trials.data, trials.plan.probe, probed)


def improved_swarm(trials: Trials) -> list[float]:
    swarm_search(trials)
    return [one.fitness for one in trials.history]


def random_search(trials: Trials) -> list[float]:
    """The swarm's start, and then uniform draws from its cube. Each is trained in full."""
    cube, rng = trials.plan.cube, np.random.default_rng(trials.seed)
    choice = cube.choice(cube.start)
    while trials.affords(choice, probed=False):
        scores = list(_train(trials, choice, probed=False)[1])
        trials.add(choice, scores, trials.plan.cost(choice.hidden_units, probed=False), STAGES)
        choice = cube.choice(rng.random(cube.dimensions))
    return [one.fitness for one in trials.history]


def tpe_search(trials: Trials) -> list[float]:
    """Optuna's TPE from the swarm's start, with successive halving over the same stages."""
    optuna, cube, epochs = import_module("optuna"), trials.plan.cube, np.cumsum(STAGE_EPOCHS).tolist()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=epochs[0], reduction_factor=3)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=trials.seed), pruner=pruner)
    study.enqueue_trial({str(at): share for at, share in enumerate(cube.start.tolist())})
    while True:
        trial, position = study.ask(), np.zeros(cube.dimensions)
        position[0] = trial.suggest_float("0", 0, 1)
        for at in range(1, 2 + 2 * len(cube.choice(position).noise)):  # only the layers that exist
            position[at] = trial.suggest_float(str(at), 0, 1)
        if not trials.affords(choice := cube.choice(position)):
            return [one.fitness for one in trials.history]
        scores = []
        for step, score in zip(epochs, _train(trials, choice, probed=True)[1], strict=False):
            scores.append(score)
            trial.report(score.fitness, step)
            if step < epochs[-1] and trial.should_prune():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                break
        else:
            study.tell(trial, scores[-1].fitness)
        trials.add(choice, scores, trials.plan.cost(choice.hidden_units, len(scores)), len(scores))


def paper_search(trials: Trials) -> list[float]:
    """Algorithm 1 with its own fitness, on linear scales. The probe only measures its picks, for free."""
    plan, losses = trials.plan, []
    ranges = Ranges(plan.cube.units, plan.cube.noise, plan.cube.learning_rate)

    def loss(position: np.ndarray) -> float:
        if not trials.affords(choice := ranges.choice(position), probed=False):
            raise _Spent
        stack, [score] = _train(trials, choice, probed=False)
        losses.append(float(stack.objective(trials.data.X)[-1]) if np.isfinite(score.fitness) else np.inf)
        cost = pretraining_seconds([plan.inputs, *choice.hidden_units], plan.rows, sum(STAGE_EPOCHS))
        trials.add(choice, [score], cost, STAGES)
        return losses[-1]

    bounds, rng = ranges.bounds(PAPER_DEPTH), np.random.default_rng(trials.seed)
    toolbox = make_toolbox(lambda swarm: list(map(loss, swarm)), *bounds, rng)
    with suppress(_Spent):
        algorithm1(toolbox, PAPER_PARTICLES, plan.candidates)
    return losses


@dataclass(frozen=True)
class Method:
    """``search`` fills the trials' history, and returns the loss by which it judges each candidate."""

    title: str
    search: Callable[[Trials], list[float]]


#: The registry. The others are tested against the first.
METHODS = {
    "swarm": Method("Improved swarm", improved_swarm),
    "algorithm1": Method("Algorithm 1", paper_search),
    "random": Method("Random", random_search),
    "tpe": Method("TPE", tpe_search),
}
