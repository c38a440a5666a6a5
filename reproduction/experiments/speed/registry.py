"""The parts of the benchmark. ``--parts``, the estimate and the tables follow from these entries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from reproduction.experiments.speed import agreement, descriptors, overhead, race, scaling, steps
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
    "steps": Part(
        "Speed of an epoch, as a share of the speed of its matrix products alone", steps.measure, 10
    ),
    "scaling": Part("Ten times the rows, from a memory-mapped file", scaling.measure),
    "overhead": Part("Overhead of a search", overhead.measure, minutes=3),
    "lbptop": Part("LBP-TOP on one core, on a synthetic clip", descriptors.measure),
    "race": Part("Pre-training time until the fine-tuned network reaches an error", race.measure, minutes=6),
}
