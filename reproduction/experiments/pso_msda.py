"""The method of Sui et al. in the ``paper`` track: Algorithm 1 chooses a stack, which is then fine-tuned."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.models.settings import Stack
from reproduction.running.runner import Runner, Task
from reproduction.running.timing import pretraining_seconds
from reproduction.search.algorithm1 import algorithm1, make_toolbox
from reproduction.search.fitness import paper_fitness
from reproduction.search.space import Candidate, Choice, Ranges
from reproduction.search.ties import ranked

#: What the swarm does not choose, by the equations.
MSDA = Stack(kind="mdae", cost="paper", noise_model="maskout")
R = TypeVar("R")


@dataclass(frozen=True, kw_only=True)
class Swarm:
    """A search for the rest of ``stack``. A particle trains for ``epochs`` on the first ``rows`` (None: all).

    With the ``fitness`` "none" no particle trains, and the pick is at random. ``retreat`` is that of
    :func:`train_best`, for budgets at which each stack that diverges wastes many minutes.
    """

    particles: int
    generations: int
    epochs: int
    rows: int | None = None
    ranges: Ranges = field(default_factory=Ranges)
    batch_size: int = 20
    stack: Stack = MSDA
    fitness: str = "objective"
    c1: float = 2.0
    c2: float = 2.0
    speed_limit: float = 0.2
    retreat: float | None = None

    def typical_widths(self, inputs: int, layers: int) -> list[float]:
        return [inputs] + [sum(self.ranges.units) / 2] * layers

    def seconds(self, shape: tuple[int, ...], layers: int) -> float:
        """The estimate for a search on data of this shape. Scoring costs about half an epoch."""
        widths, rows = self.typical_widths(shape[1], layers), min(self.rows or shape[0], shape[0])
        particle = pretraining_seconds(widths, rows, self.epochs + 0.5, self.batch_size, "sgd")
        return self.particles * self.generations * particle * (self.fitness != "none")


def search(runner: Runner, X: np.ndarray, layers: int, swarm: Swarm, seed: int) -> list[Candidate]:
    """Run Algorithm 1 on unlabelled ``X``, and return every evaluation. One that diverges is the worst."""
    low, high = swarm.ranges.bounds(layers)
    if swarm.fitness == "none":
        positions = np.random.default_rng([seed, layers, 1]).uniform(low, high, (swarm.particles, len(low)))
        return [Candidate(swarm.ranges.choice(position), 0.0) for position in positions]
    X, base = X[: swarm.rows], replace(swarm.stack, epochs=swarm.epochs, batch_size=swarm.batch_size)
    estimate = swarm.seconds(X.shape, layers) / (swarm.particles * swarm.generations)

    def evaluate(positions: list[np.ndarray]) -> list[float]:
        stacks = [swarm.ranges.choice(position).stack(base) for position in positions]
        calls = (partial(paper_fitness, X, stack, seed, runner.backend, swarm.fitness) for stack in stacks)
        losses = runner.attempt(Task(call, estimate) for call in calls)
        return [np.inf if isinstance(loss, DivergenceError) else loss for loss in losses]

    rng = np.random.default_rng([seed, layers])
    toolbox = make_toolbox(evaluate, low, high, rng, swarm.c1, swarm.c2, swarm.speed_limit)
    return [
        Candidate(swarm.ranges.choice(position), loss, entry["generation"])
        for entry in algorithm1(toolbox, swarm.particles, swarm.generations)[1]
        for position, loss in zip(entry["positions"], entry["losses"], strict=True)
    ]


def train_best(
    runner: Runner,
    history: Sequence[Candidate],
    call: Callable[[Stack], partial[R]],
    estimate: float,
    base: Stack = MSDA,
    seconds: Callable[[Stack], float] | None = None,
    retreat: float | None = None,
) -> tuple[Stack, R, int]:
    """The swarm's best stack, the result of its ``call``, and the number of better stacks that were rejected.

    A stack may survive a particle's short training and diverge in the full one. It then has the worst
    fitness, like any that diverges, and the next best takes its place. A swarm gathers around its best, so
    dozens may share that fate. With a ``retreat``, those with at most that share of its rate come first.

    The ``seconds`` of the best stack replace the ``estimate``, which is for a typical one. Those of each
    further stack add to it.
    """
    finite = (one for one in history if np.isfinite(one.fitness))
    untried, ceiling = {}, np.inf
    for rank, candidate in enumerate(ranked(finite, lambda one: one.fitness)):
        assert isinstance(candidate.settings, Choice)
        untried[rank] = candidate.settings.stack(base)
    while untried:
        rejected = min(untried, key=lambda rank: (untried[rank].learning_rate > ceiling, rank))
        stack = untried.pop(rejected)
        with suppress(DivergenceError):
            expected = seconds(stack) if seconds else estimate
            task = Task(call(stack), expected, expected if rejected else expected - estimate)
            return stack, runner.run([task])[0], rejected
        ceiling = min(ceiling, (retreat or np.inf) * stack.learning_rate)
    raise DivergenceError("Every stack that the swarm tried diverged. Lower ranges.learning_rate with --set.")
