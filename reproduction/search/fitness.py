"""What a swarm minimises."""

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder


def last_layer_objective(stack: StackedAutoencoder, X: np.ndarray) -> float:
    """The paper's fitness: pre-train on ``X``, and take the last layer's objective (Eq. 15) there.

    A stack that diverges gets the worst fitness.
    """
    try:
        return float(stack.fit(X).objective(X)[-1])
    except DivergenceError:
        return np.inf
