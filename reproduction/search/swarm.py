"""The improved swarm: constriction (Clerc and Kennedy 2002) inside the walls of a unit cube.

Training a stack costs seconds and a move costs nothing. So a particle draws many moves, and makes the one
that looks best from the stacks tried so far.
"""

from collections.abc import Callable, Hashable, Sequence
from itertools import count
from typing import Protocol

import numpy as np
from deap import base, tools
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

from reproduction.search.algorithm1 import Best, Particle
from reproduction.search.ties import first_best

CONSTRICTION, ATTRACTION = 0.7298, 2.05
PARTICLES = 3
#: The moves that a particle draws, and the σ of the jitter that keeps them apart once the swarm has met.
MOVES, JITTER = 30, 0.12
#: The Gaussian process that judges them: its length scale, its noise, and how many stacks it remembers.
SMOOTHNESS, NOISE, MEMORY = 0.5, 0.3, 300
#: The redraws after which a particle gives up looking for a stack that has not been tried.
REDRAWS = 100


class Standing(base.Fitness):
    """The stages that a stack survived, and then its loss in the last of them."""

    weights = (1.0, -1.0)


class Space(Protocol):
    """A unit cube. A ``choice`` is what a position stands for, and like choices have near ``coordinates``.

    ``start`` is the first position to try, or has a row for each of several.
    """

    @property
    def dimensions(self) -> int: ...

    @property
    def start(self) -> np.ndarray: ...

    def coordinates(self, positions: np.ndarray) -> np.ndarray: ...

    def choice(self, position: np.ndarray) -> Hashable: ...


Evaluate = Callable[[np.ndarray, int], Standing | None]


def generate(dimensions: int, rng: np.random.Generator) -> Particle:
    position = rng.random(dimensions)
    return Particle(position, (rng.random(dimensions) - position) / 2, Best(position, Standing((0, np.inf))))


def most_promising(positions: np.ndarray, tried: Sequence[Best], cube: Space) -> int:
    """The position with the highest upper bound. Only ranks count, so no fitness needs a scale."""
    known, standings = zip(*((one.position, one.loss.wvalues) for one in tried[-MEMORY:]), strict=True)
    ranks = stats.rankdata(np.unique(standings, axis=0, return_inverse=True)[1].ravel())
    process = GaussianProcessRegressor(RBF(SMOOTHNESS), alpha=NOISE, optimizer=None)
    process.fit(cube.coordinates(np.array(known)), stats.norm.ppf((ranks - 0.5) / len(ranks)))
    mean, deviation = process.predict(cube.coordinates(positions), return_std=True)
    return first_best(range(len(positions)), (-mean - deviation).tolist().__getitem__)


def move(p: Particle, g: Best, choose: Callable[[np.ndarray], int], rng: np.random.Generator) -> None:
    r1, r2 = rng.random((2, MOVES, len(p.position)))
    pull = r1 * (p.best.position - p.position) + r2 * (g.position - p.position)
    speeds = CONSTRICTION * (p.speed + ATTRACTION * pull) + JITTER * rng.standard_normal(pull.shape)
    speed = speeds[choose(np.clip(p.position + speeds, 0, 1))]
    free = p.position + speed
    p.position = np.clip(free, 0, 1)
    p.speed = np.where(p.position == free, speed, 0)  # a wall stops it


def make_new(p: Particle, seen: set[Hashable], cube: Space, rng: np.random.Generator) -> bool:
    """Redraw one coordinate at a time until the stack is untried."""
    for _ in range(REDRAWS):
        if (choice := cube.choice(p.position)) not in seen:
            seen.add(choice)
            return True
        redrawn = np.arange(len(p.position)) == rng.integers(len(p.position))
        p.position = np.where(redrawn, rng.random(), p.position)
    return False


def fly(evaluate: Evaluate, cube: Space, rng: np.random.Generator) -> tools.Logbook:
    """Search until ``evaluate(position, generation)`` gives None, which says that the budget is spent."""
    tried: list[Best] = []
    toolbox, logbook = base.Toolbox(), tools.Logbook()
    toolbox.register("generate", generate, cube.dimensions, rng)
    toolbox.register("move", move, choose=lambda moves: most_promising(moves, tried, cube), rng=rng)
    toolbox.register("make_new", make_new, seen=set(), cube=cube, rng=rng)
    toolbox.register("evaluate", evaluate)

    starts = np.atleast_2d(cube.start)
    swarm = [toolbox.generate() for _ in range(max(PARTICLES, len(starts)))]
    for p, start in zip(swarm, starts, strict=False):
        p.position = start
    g = Best(starts[0], Standing((0, np.inf)))
    for step in count():
        generation, p = step // len(swarm), swarm[step % len(swarm)]
        if generation:
            toolbox.move(p, g)
        if not toolbox.make_new(p) or (standing := toolbox.evaluate(p.position, generation)) is None:
            break
        tried.append(Best(p.position, standing))
        if standing > p.best.loss:
            p.best = tried[-1]
        if standing > g.loss:
            g = tried[-1]
        logbook.record(generation=generation, position=p.position, best=g.loss.values[1])
    return logbook
