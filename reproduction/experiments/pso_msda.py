"""The method of Sui et al. in the ``paper`` track: Algorithm 1 chooses a stack, which is then fine-tuned."""

from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import Any

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.experiments.tasks import (
    Settings,
    finetuning_seconds,
    particle_fitness,
    pretraining_seconds,
)
from reproduction.running.runner import Runs, Task
from reproduction.search.algorithm1 import algorithm1, make_toolbox
from reproduction.search.space import Ranges

#: What the swarm does not choose.
MSDA = {"kind": "mdae", "cost": "paper", "noise_model": "maskout"}


@dataclass(frozen=True)
class Swarm:
    """The size of a search. Each particle is pre-trained for ``epochs`` on the first ``rows`` (None: all)."""

    particles: int
    generations: int
    epochs: int
    rows: int | None = None
    ranges: Ranges = field(default_factory=Ranges)
    batch_size: int = 20

    @property
    def stack(self) -> dict[str, Any]:
        return MSDA | {"epochs": self.epochs, "batch_size": self.batch_size}

    def typical_widths(self, inputs: int, layers: int) -> list[float]:
        return [inputs] + [sum(self.ranges.units) / 2] * layers

    def seconds(self, shape: tuple[int, ...], layers: int) -> float:
        """The planned time of a search on data of this shape. Scoring costs about half an epoch."""
        rows = min(self.rows or shape[0], shape[0])
        stack = self.stack | {"epochs": self.epochs + 0.5}
        particle = pretraining_seconds(self.typical_widths(shape[1], layers), rows, stack)
        return self.particles * self.generations * particle


@dataclass(frozen=True)
class Training:
    """How a chosen stack is pre-trained on all the training rows, and then fine-tuned."""

    pretraining_epochs: int
    finetuning_epochs: int
    pretraining_batch: int = 20
    finetuning_batch: int = 100
    finetuning_rate: float = 0.3
    momentum: float = 0.9

    def arguments(self, stack: Settings) -> dict[str, Any]:
        """The settings that ``train_classifier`` takes."""
        return {
            "stack": {**stack, "epochs": self.pretraining_epochs, "batch_size": self.pretraining_batch},
            "finetuning": {
                "epochs": self.finetuning_epochs,
                "batch_size": self.finetuning_batch,
                "learning_rate": self.finetuning_rate,
                "momentum": self.momentum,
            },
        }

    def seconds(self, widths: list[float], rows: int) -> float:
        pretraining = pretraining_seconds(widths, rows, self.arguments(MSDA)["stack"])
        return pretraining + finetuning_seconds(widths, rows, self.finetuning_epochs, self.finetuning_batch)


def search(runner: Runs, X: np.ndarray, layers: int, swarm: Swarm, seed: int) -> list[dict[str, Any]]:
    """Run Algorithm 1 on unlabelled ``X``. Return every evaluation: generation, settings and fitness."""
    data = runner.share({"X": X[: swarm.rows]})
    planned = swarm.seconds(X.shape, layers) / (swarm.particles * swarm.generations)

    def evaluate(positions: list[np.ndarray]) -> list[float]:
        stacks = [swarm.stack | swarm.ranges.settings(position) for position in positions]
        tasks = [Task(particle_fitness, data, {"stack": stack, "seed": seed}, planned) for stack in stacks]
        return [float(result["fitness"]) for result in runner.run(tasks)]

    toolbox = make_toolbox(evaluate, *swarm.ranges.bounds(layers), np.random.default_rng([seed, layers]))
    _, logbook = algorithm1(toolbox, swarm.particles, swarm.generations)
    return [
        {
            "generation": entry["generation"],
            "settings": swarm.ranges.settings(position),
            "fitness": loss if np.isfinite(loss) else None,
        }
        for entry in logbook
        for position, loss in zip(entry["positions"], entry["losses"], strict=True)
    ]


def train_best(runner: Runs, task: Task, history: list[dict[str, Any]], training: Training) -> dict[str, Any]:
    """Run ``task`` with the settings of the swarm's best stack. Return those, and the task's result.

    A stack may survive a particle's short training and diverge in the full one. It then has the worst
    fitness, like any that diverges, and the next best takes its place. ``rejected`` counts those.
    """
    ranked = sorted((entry for entry in history if entry["fitness"] is not None), key=itemgetter("fitness"))
    for rejected, entry in enumerate(ranked):
        settings = training.arguments(MSDA | entry["settings"])
        planned = 0 if rejected else task.planned
        [result] = runner.run([replace(task, arguments={**task.arguments, **settings}, planned=planned)])
        if "diverged" not in result:
            return {"settings": settings, "search": history, "rejected": rejected, **result}
    raise DivergenceError("Every stack that the swarm tried diverged. Try another --seed.")
