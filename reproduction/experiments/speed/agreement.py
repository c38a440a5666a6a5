"""JAX on its device, which is a GPU if there is one, against a CPU backend."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

from reproduction.experiments.speed.protocol import Setup
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import cpu_backend
from reproduction.models.classifier import FineTunedClassifier
from reproduction.report.tables import Grid

#: Rounding moves a probability by far less than this; products in TF32 or a wrong update move it by more.
TOLERANCE = 1e-4


@dataclass(frozen=True)
class Agreement:
    device: str
    reference: str
    difference: float
    agrees: bool

    def grid(self) -> Grid:
        row = [self.device, self.reference, f"{self.difference:.1e}", "yes" if self.agrees else "NO"]
        return [["JAX device", "Against", "Largest difference", "Agrees"], row]


def _compare(setup: Setup) -> Agreement:
    X, y = setup.dataset().train.take(slice(1000))
    reference = cpu_backend()
    stack = StackedAutoencoder((100, 50), learning_rate=0.02, epochs=2)
    ours, theirs = (
        FineTunedClassifier(stack, epochs=2, validation_fraction=0, backend=name, random_state=setup.seed)
        .fit(X, y)
        .predict_proba(X)
        for name in ("jax", reference)
    )
    difference = float(np.abs(ours - theirs).max())
    device = import_module("jax").devices()[0].device_kind
    return Agreement(device, reference, difference, difference < TOLERANCE)


def measure(setup: Setup) -> Agreement:
    """The largest difference in a class probability, after the same pre-training and fine-tuning."""
    return setup.alone(1, _compare)
