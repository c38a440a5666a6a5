"""Algorithm 1 of Sui et al. 2017. The comments in :func:`algorithm1` are the steps of the printed listing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from deap import base, tools
from numpy.random import Generator

#: Maps a generation's positions to their losses.
Losses = Callable[[list[np.ndarray]], Sequence[float]]


class Loss(base.Fitness):
    """Smaller is better, so in DEAP's ordering ``a > b`` says that a is the smaller loss."""

    weights = (-1.0,)


@dataclass
class Best:
    """The best position so far, and its loss. Until a loss is finite, it is a starting position."""

    position: np.ndarray
    loss: base.Fitness = field(default_factory=lambda: Loss((np.inf,)))


@dataclass
class Particle:
    position: np.ndarray
    speed: np.ndarray
    best: Best


def generate(low: np.ndarray, high: np.ndarray, rng: Generator) -> Particle:
    """Draw the position, and then the speed too, from each parameter's own range."""
    position = rng.uniform(low, high)
    return Particle(position, rng.uniform(low, high), Best(position))


def move(p: Particle, g: Best, c1: float, c2: float, v_max: np.ndarray, rng: Generator) -> None:
    r1, r2 = rng.random(len(v_max)), rng.random(len(v_max))
    v = p.speed + c1 * r1 * (p.best.position - p.position) + c2 * r2 * (g.position - p.position)  # Eq. 18
    v = np.maximum(v, -v_max)  # if v is smaller than v_min, then v = v_min
    p.speed = np.minimum(v, v_max)  # if v is larger than v_max, then v = v_max
    p.position = p.position + p.speed  # Eq. 19


def algorithm1(toolbox: base.Toolbox, particles: int, generations: int) -> tuple[Best, tools.Logbook]:
    swarm = [toolbox.generate() for _ in range(particles)]  # for each particle: initialise x and v
    g, logbook = Best(swarm[0].position), tools.Logbook()
    for t in range(1, generations + 1):  # while t <= t_max
        # Pre-train each particle's mSDA and compute its fitness. No position changes before its own
        # turn below, so doing all of them first, in parallel, gives exactly the listing's result.
        positions = [p.position for p in swarm]
        losses = [np.inf if np.isnan(value) else value for value in toolbox.evaluate(positions)]
        for p, value in zip(swarm, losses, strict=True):  # for each particle
            if Loss((value,)) > p.best.loss:  # if l is smaller than its personal best
                p.best = Best(p.position, Loss((value,)))
            if Loss((value,)) > g.loss:  # if l is smaller than the swarm's best
                g = Best(p.position, Loss((value,)))
            toolbox.move(p, g)  # update the speed, clamp it, update the position
        logbook.record(generation=t, positions=positions, losses=losses, best=g.loss.values[0])
    return g, logbook  # g holds the best configuration


def make_toolbox(
    evaluate: Losses,
    low: np.ndarray,
    high: np.ndarray,
    rng: Generator,
    c1: float = 2.0,
    c2: float = 2.0,
    speed_limit: float = 0.2,
) -> base.Toolbox:
    """Gives the listing the constants that the paper leaves open: c1, c2 and v_max."""
    toolbox = base.Toolbox()
    toolbox.register("generate", generate, low, high, rng)
    toolbox.register("evaluate", evaluate)
    toolbox.register("move", move, c1=c1, c2=c2, v_max=speed_limit * (high - low), rng=rng)
    return toolbox
