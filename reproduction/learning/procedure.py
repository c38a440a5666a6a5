"""The ``improved`` track: search for ladder networks, and train the best of them on all the rows.

The tables, lip reading, ``learn`` and the estimators all run this one procedure.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice

import numpy as np

from reproduction.datasets.splits import Data
from reproduction.models.ladder.committee import Committee, Layers
from reproduction.models.ladder.training import Examples, train
from reproduction.models.settings import Ladders
from reproduction.running.runner import Runner, Task
from reproduction.search.plan import Plan, TimeAllowance
from reproduction.search.space import Candidate
from reproduction.search.trials import Problem, Trial, best_few, search

MOST_MEMBERS = 8


@dataclass(frozen=True)
class Learned:
    """A member among the candidates has 2 ``rounds``. ``validation_error`` is the leader's in its trial."""

    network: Committee
    settings: Ladders
    search: Sequence[Candidate]
    validation_error: float
    rows: int


def _members(best: Sequence[Trial], plan: Plan) -> list[Trial]:
    """As many as the time pays for. The leader has every other seat, as few rows let weak rivals in."""
    seats = (one for other in cycle(best[1:] or best) for one in (best[0], other))
    members = list(islice(seats, MOST_MEMBERS if plan.labelled else 1))
    costs = np.cumsum([plan.seconds(one.ladder) for one in members])
    return members[: max(1, int((costs <= plan.allowance.training).sum()))]


def _sharpened(layers: Layers, trial: Trial) -> Layers:
    *hidden, (W, b) = layers
    return [*hidden, (W * np.float32(trial.judged.sharpness), b * np.float32(trial.judged.sharpness))]


def learn(
    runner: Runner, problem: Problem, allowance: TimeAllowance, seed: int, *, reconstructs: bool = True
) -> Learned:
    """Unless it ``reconstructs``, the chosen networks train without their decoders, as a control."""
    known, held = problem.training, problem.validation
    everything = replace(known, X=np.concatenate([known.X, held.X]), y=np.concatenate([known.y, held.y]))
    plan = Plan(allowance, everything, runner.backend).balanced()
    trials = search(runner, problem, plan, seed)
    members = _members(best_few(trials), plan)
    ladders = [one.ladder if reconstructs else replace(one.ladder, reconstruction=0) for one in members]
    trained = runner.run(
        Task(partial(train, everything, ladder, seed + number, runner.backend), plan.seconds(ladder))
        for number, ladder in enumerate(ladders, 1)
    )
    first, *others = (_sharpened(*pair) for pair in zip(trained, members, strict=True))
    classes, units = np.arange(known.classes) if known.classes else None, (0.0, 1.0)
    network = Committee(
        None, first, classes, others=others, units=units if known.target == "quantity" else None
    )
    history = [
        Candidate(
            one.ladder,
            one.judged.fitness,
            one.generation,
            rounds=1 + any(one is member for member in members),
            error=one.judged.error,
            spent=one.spent,
        )
        for one in trials
    ]
    return Learned(network, Ladders(tuple(ladders)), history, members[0].judged.error, plan.rows)


def classes_of(data: Data) -> Problem:
    """A study's rows, whose classes count from 0."""
    count = int(max(data.y.max(), data.y_val.max())) + 1
    parts = (data.X, data.y), (data.X_val, data.y_val)
    known, held = (Examples(X, y.astype(float), count) for X, y in parts)
    return Problem(known, held)
