"""The improved search: the swarm tries ladder networks, and the best of them make a committee."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil, sqrt

import numpy as np

from reproduction.datasets.splits import no_rows
from reproduction.errors import DivergenceError
from reproduction.models.ladder.committee import Committee, forward
from reproduction.models.ladder.training import Examples, train
from reproduction.models.settings import Ladder
from reproduction.running.runner import Runner
from reproduction.search.fitness import best_sharpness, cluster_losses, clusters
from reproduction.search.plan import Plan
from reproduction.search.swarm import Standing, fly
from reproduction.search.ties import ranked

#: The least rows of a trial, and the most from which clusters are told.
TRIAL_ROWS, PROBE_ROWS = 2000, 2000
MOST_TRIALS = 200
#: In standard errors: how far a network must be ahead to lead in place of the default, and how far it may be
#: behind the leader and still join it.
CLEARLY, NEARLY = 2, 1


@dataclass(frozen=True)
class Problem:
    """Without labels, ``clusters`` stand in for them."""

    training: Examples
    validation: Examples
    clusters: Sequence[np.ndarray] = ()


@dataclass(frozen=True)
class Judged:
    """The loss of each validation row, the ``error`` in percent, and the best multiple of the logits."""

    losses: np.ndarray = field(default_factory=no_rows)
    error: float = np.nan
    sharpness: float = 1.0

    @property
    def fitness(self) -> float:
        """It is infinite if the network diverged."""
        return float(self.losses.mean()) if len(self.losses) else np.inf


@dataclass(frozen=True)
class Trial:
    """A network as it would be trained in full, and the estimated seconds ``spent`` so far."""

    ladder: Ladder
    judged: Judged
    generation: int
    spent: float


def try_ladder(problem: Problem, ladder: Ladder, seed: int, backend: str) -> Judged:
    """A quantity's loss is its squared error, as a percentage of its variance."""
    known, held = problem.training, problem.validation
    try:
        layers = train(known, ladder, seed, backend)
    except DivergenceError:
        return Judged()
    if known.target == "none":
        codes = Committee(None, layers).codes
        return Judged(cluster_losses(codes(known.X[:PROBE_ROWS]), codes(held.X), problem.clusters))
    outputs = forward(layers, held.X).astype(float)
    if known.target == "quantity":
        return Judged(100 * np.square(outputs[:, 0] - held.y))
    sharpness, losses = best_sharpness(outputs, held.y[:, None] == np.arange(known.classes))
    return Judged(losses, 100 * float(np.mean(outputs.argmax(axis=1) != held.y)), sharpness)


def _reduced(problem: Problem, share: float, seed: int) -> Problem:
    """A short trial has fewer rows too. On all of them it would favour too little noise."""
    known, held = problem.training, problem.validation
    most = max(TRIAL_ROWS, ceil(sqrt(share) * len(known.X)))
    firsts = np.unique(known.y, return_index=True)[1] if known.classes else np.arange(0)
    rows = [np.flatnonzero(which)[:most] for which in (known.known, ~known.known)]
    known = known.take(np.unique(np.concatenate([*rows, firsts])))
    if known.target != "none":
        return replace(problem, training=known)
    held = held.take(slice(PROBE_ROWS))
    return Problem(known, held, clusters(known.X[:PROBE_ROWS], held.X, seed))


def search(runner: Runner, problem: Problem, plan: Plan, seed: int) -> list[Trial]:
    """Try networks while the time pays for them. The first is the default, and is always tried."""
    problem, trials = _reduced(problem, plan.trial_share, seed), list[Trial]()
    # With few rows, more trials would only fit the noise of the validation rows.
    most = int(np.clip(len(problem.validation.X), len(plan.defaults), MOST_TRIALS))

    def attempt(position: np.ndarray, generation: int) -> Standing | None:
        brief = plan.trial(ladder := plan.choice(position))
        prepared = any(plan.form(one.ladder) == plan.form(ladder) for one in trials)
        cost = plan.seconds(brief) + plan.judging_seconds(brief, problem.validation)
        cost += 0 if prepared else plan.graph_seconds(ladder)
        spent = cost + (trials[-1].spent if trials else 0)
        if trials and (spent > plan.allowance.search or len(trials) == most):
            return None
        judged = runner.call(partial(try_ladder, problem, brief, seed, runner.backend), cost)
        trials.append(Trial(ladder, judged, generation, spent))
        return Standing((1, judged.fitness))

    fly(attempt, plan, np.random.default_rng(seed))
    return trials


def _behind(one: Trial, other: Trial) -> float:
    """By how many standard errors, paired by row."""
    gaps = one.judged.losses - other.judged.losses
    return float(gaps.mean() * sqrt(len(gaps) - 1) / (gaps.std() + 1e-12))


def best_few(trials: Sequence[Trial]) -> list[Trial]:
    """The leader, and then from the best down those that are nearly as good.

    The best of many trials is partly lucky. So the default leads unless it is clearly beaten.
    """
    if not (finished := [one for one in trials if np.isfinite(one.judged.fitness)]):
        raise DivergenceError("Every network that the swarm tried diverged. Try another seed.")
    order = ranked(finished, lambda one: one.judged.fitness)
    leader = order[0] if _behind(finished[0], order[0]) > CLEARLY else finished[0]
    return [leader, *(one for one in order if one is not leader and _behind(one, leader) < NEARLY)]
