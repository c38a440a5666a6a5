"""The parts of the benchmark. ``--parts``, the estimate and the tables follow from these entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from reproduction.experiments.speed import (
    agreement,
    descriptors,
    gpu,
    overhead,
    race,
    scaling,
    steps,
    waiting,
)
from reproduction.experiments.speed.protocol import Setup
from reproduction.report.tables import Grid


class Measured(Protocol):
    def grid(self) -> Grid: ...


@dataclass(frozen=True)
class Part:
    """The ``minutes`` are for two cores at the standard budget."""

    title: str
    measure: Callable[[Setup], Measured]
    minutes: int = 1


PARTS = {
    "agreement": Part("JAX against a CPU backend", agreement.measure),
    "gpu": Part("A step on a GPU", gpu.measure, minutes=2),
    "steps": Part("A training step", steps.measure, minutes=10),
    "waiting": Part("Waiting", waiting.measure, minutes=2),
    "scaling": Part("Rows and memory", scaling.measure),
    "overhead": Part("Overhead of a search", overhead.measure, minutes=3),
    "lbptop": Part("LBP-TOP", descriptors.measure),
    "race": Part("The mSDA against the SDA", race.measure, minutes=50),
}
