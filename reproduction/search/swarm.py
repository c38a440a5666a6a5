"""The improved swarm: constriction (Clerc and Kennedy 2002) inside the walls of a unit cube."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from deap import base, tools

from reproduction.search.algorithm1 import Best, Particle

CONSTRICTION, ATTRACTION = 0.7298, 2.05
PARTICLES = 4
#: The redraws after which a particle gives up looking for a stack that has not been tried.
REDRAWS = 100


class Standing(base.Fitness):
    """The rounds that a stack survived, and then its loss in the last of them."""

    weights = (1.0, -1.0)


def generate(dimensions: int, rng: np.random.Generator) -> Particle:
    position = rng.random(dimensions)
    return Particle(position, (rng.random(dimensions) - position) / 2, Best(position, Standing((0, np.inf))))


def move(p: Particle, g: Best, rng: np.random.Generator) -> None:
    r1, r2 = rng.random((2, len(p.position)))
    pull = r1 * (p.best.position - p.position) + r2 * (g.position - p.position)
    speed = CONSTRICTION * (p.speed + ATTRACTION * pull)
    free = p.position + speed
    p.position = np.clip(free, 0, 1)
    p.speed = np.where(p.position == free, speed, 0)  # a wall stops it


def make_new(
    p: Particle, tried: set[Hashable], name: Callable[[np.ndarray], Hashable], rng: np.random.Generator
) -> bool:
    """Redraw one coordinate at a time until the stack is untried. This also keeps a swarm from stalling."""
    for _ in range(REDRAWS):
        if name(p.position) not in tried:
            tried.add(name(p.position))
            return True
        redrawn = np.arange(len(p.position)) == rng.integers(len(p.position))
        p.position = np.where(redrawn, rng.random(), p.position)
    return False


def fly(toolbox: base.Toolbox, start: np.ndarray, particles: int = PARTICLES) -> tuple[Best, tools.Logbook]:
    """Search from ``start`` until ``evaluate`` leaves a position out, which says that the budget is spent."""
    swarm = [toolbox.generate() for _ in range(particles)]
    swarm[0].position = start
    g, logbook = Best(start, Standing((0, np.inf))), tools.Logbook()
    due = swarm[:1]  # the start goes first and alone, so that the others have a score to beat
    while due := [p for p in due if toolbox.make_new(p)]:
        standings = [Standing(values) for values in toolbox.evaluate([p.position for p in due])]
        for p, standing in zip(due, standings, strict=False):
            if standing > p.best.loss:
                p.best = Best(p.position, standing)
            if standing > g.loss:
                g = Best(p.position, standing)
        logbook.record(generation=len(logbook), evaluations=len(standings), best=g.loss.values[1])
        if len(standings) < len(due):
            break
        for p in due:
            toolbox.move(p, g)
        due = swarm
    return g, logbook


def make_toolbox(
    evaluate: Callable[[list[np.ndarray]], Sequence[tuple[int, float]]],
    name: Callable[[np.ndarray], Hashable],
    dimensions: int,
    rng: np.random.Generator,
) -> base.Toolbox:
    """``evaluate`` gives each position's :class:`Standing`. Positions of one ``name`` are the same stack."""
    toolbox = base.Toolbox()
    toolbox.register("generate", generate, dimensions, rng)
    toolbox.register("evaluate", evaluate)
    toolbox.register("move", move, rng=rng)
    toolbox.register("make_new", make_new, tried=set(), name=name, rng=rng)
    return toolbox
