"""The candidates of one search: what each cost, how far it got, and when the budget is spent."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from deap import tools

from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.search import swarm
from reproduction.search.effort import Plan, batch_size, candidate_seconds
from reproduction.search.probes import Arrays
from reproduction.search.rounds import cutoffs, rounds
from reproduction.search.stacks import MSDA

Entry = dict[str, Any]


def train_candidate(
    data: Arrays,
    stack: Mapping[str, Any],
    probe: Mapping[str, Any],
    limits: Sequence[float],
    seed: int,
    backend: str,
) -> dict[str, Any]:
    """The score after each round, up to the first whose fitness is above its limit."""
    model = StackedAutoencoder(**stack, backend=backend, random_state=seed)
    scores = []
    for at, score in enumerate(rounds(model, data, probe)):
        scores.append(score)
        if at < len(limits) and score.fitness > limits[at]:
            break
    return {"scores": scores}


def standing(entry: Entry) -> swarm.Standing:
    return swarm.Standing(
        (entry["rounds"], entry["fitness"]) if np.isfinite(entry["fitness"]) else (0, np.inf)
    )


def winner(history: Sequence[Entry]) -> Entry:
    return max(history, key=standing)


class Trials:
    """``train`` takes the arguments of :func:`train_candidate` and their planned seconds, and runs it.

    The budget is ``plan.effort.search`` planned seconds, and at most ``clock`` seconds as ``train`` reports
    them. A candidate starts only if its full training would fit into both; the first always does.
    """

    def __init__(
        self, plan: Plan, train: Callable[[dict[str, Any], float], Mapping[str, Any]], clock: float = np.inf
    ) -> None:
        self.plan, self.train, self.clock = plan, train, clock
        self.history: list[Entry] = []
        self.spent = self.elapsed = 0.0

    def stack(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        return MSDA | {"batch_size": batch_size(self.plan.search_rows), **settings}

    def cost(self, settings: Mapping[str, Any], **how_far: Any) -> float:
        return candidate_seconds(
            [self.plan.inputs, *settings["hidden_units"]], self.plan.search_rows, **how_far
        )

    def affords(self, settings: Mapping[str, Any], probed: bool = True) -> bool:
        if not self.history:
            return True
        cost = self.cost(settings, probed=probed)
        return (
            len(self.history) < self.plan.candidates
            and self.spent + cost <= self.plan.effort.search
            and self.elapsed + cost * self.elapsed / self.spent <= self.clock
        )

    def record(self, settings: Mapping[str, Any], scores: Any, cost: float, **more: Any) -> Entry:
        """``scores`` has a row for each round: the fitness and the error."""
        self.spent += cost
        curve, errors = np.transpose(scores).tolist()
        entry = {"settings": dict(settings), "curve": curve, "rounds": len(curve), "fitness": curve[-1]}
        self.history.append(entry | {"error": errors[-1], "spent": self.spent} | more)
        return self.history[-1]

    def attempt(self, settings: Mapping[str, Any], **more: Any) -> Entry:
        """Train a candidate for as long as it keeps up with the earlier ones."""
        limits = cutoffs([entry["curve"] for entry in self.history])
        arguments = {"stack": self.stack(settings), "probe": self.plan.probe, "limits": limits}
        result = self.train(arguments, self.cost(settings))
        self.elapsed += float(result.get("seconds", 0))
        return self.record(
            settings, result["scores"], self.cost(settings, rounds=len(result["scores"])), **more
        )


def swarm_search(trials: Trials, seed: int) -> tools.Logbook:
    """Fill ``trials.history`` by the improved swarm."""
    space = trials.plan.space

    def evaluate(position: np.ndarray, generation: int) -> swarm.Standing | None:
        settings = space.settings(position)
        return standing(trials.attempt(settings, generation=generation)) if trials.affords(settings) else None

    return swarm.fly(evaluate, space, np.random.default_rng(seed))
