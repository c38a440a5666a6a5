"""The candidates of one improved search: what each cost, how far it got, and when the time is spent."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from deap import tools

from reproduction.datasets.splits import Data
from reproduction.running.runner import Runner
from reproduction.search import swarm
from reproduction.search.early_stopping import cutoffs, train_candidate
from reproduction.search.fitness import Score
from reproduction.search.plan import Plan
from reproduction.search.space import Candidate, Choice


def standing(candidate: Candidate) -> swarm.Standing:
    finite = np.isfinite(candidate.fitness)
    return swarm.Standing((candidate.rounds, candidate.fitness) if finite else (0, np.inf))


def winner(history: Sequence[Candidate]) -> Candidate:
    return max(history, key=standing)


class Trials:
    """A search may spend ``plan.allowance.search`` estimated seconds, and at most ``clock`` real ones.

    A candidate starts only if its full training would fit into both; the first always does.
    """

    def __init__(self, runner: Runner, data: Data, plan: Plan, seed: int, clock: float = np.inf) -> None:
        self.runner, self.data, self.plan, self.seed, self.clock = runner.metered(), data, plan, seed, clock
        self.history: list[Candidate] = []
        self.spent = 0.0

    def affords(self, choice: Choice, probed: bool = True) -> bool:
        cost = self.plan.cost(choice.hidden_units, probed=probed)
        return not self.history or (
            len(self.history) < self.plan.candidates
            and self.spent + cost <= self.plan.allowance.search
            and self.runner.seconds * (1 + cost / self.spent) <= self.clock
        )

    def record(
        self, choice: Choice, scores: Sequence[Score], cost: float, rounds: int, generation: int = 0
    ) -> None:
        self.spent += cost
        curve = tuple(score.fitness for score in scores)
        self.history.append(
            Candidate(choice, curve[-1], generation, curve, rounds, scores[-1].error, self.spent)
        )

    def attempt(self, position: np.ndarray, generation: int) -> swarm.Standing | None:
        """Train a candidate for as long as it keeps up with the earlier ones. None says that time is up."""
        plan, choice = self.plan, self.plan.cube.choice(position)
        if not self.affords(choice):
            return None
        limits = cutoffs([candidate.curve for candidate in self.history])
        call = partial(
            train_candidate, self.data, plan.stack(choice), plan.probe, limits, self.seed, self.runner.backend
        )
        # Two candidates in three stop after the first stage.
        scores = self.runner.call(call, 0.55 * plan.cost(choice.hidden_units))
        self.record(choice, scores, plan.cost(choice.hidden_units, len(scores)), len(scores), generation)
        return standing(self.history[-1])


def swarm_search(trials: Trials) -> tools.Logbook:
    """Fill ``trials.history`` by the improved swarm."""
    return swarm.fly(trials.attempt, trials.plan.cube, np.random.default_rng(trials.seed))
