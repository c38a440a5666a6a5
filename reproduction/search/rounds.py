"""Training a candidate once, in rounds, so that a weak one can be stopped early."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.search.probes import Arrays, Score, label_free_probe, labelled_probe

#: The epochs that each round adds to every layer, and the epochs of the probe after it. A first round of
#: one epoch would be cheaper, but its ranks say little about the last.
ROUNDS = ((3, 2), (6, 4))
#: A candidate goes on if it is among this share of the best that reached the round before it.
SURVIVORS = 1 / 3


def rounds(
    stack: StackedAutoencoder, data: Arrays, probe: Mapping[str, Any], probed: bool = True
) -> Iterator[Score]:
    """Train ``stack`` on, and yield its score after each round, or after the last alone if not ``probed``.

    A stack that diverges ends with the worst score.
    """
    for number, (epochs, probe_epochs) in enumerate(ROUNDS, 1):
        try:
            stack.set_params(epochs=epochs, warm_start=True).fit(data["X"])
            if not probed and number < len(ROUNDS):
                continue
            if "y" in data:
                shared = {name: getattr(stack, name) for name in ("batch_size", "backend", "random_state")}
                yield labelled_probe(stack, data, epochs=probe_epochs, **probe, **shared)
            else:
                yield label_free_probe(stack, data)
        except DivergenceError:
            yield Score(np.inf)
            return


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """The fitness to reach in each round but the last, given the earlier candidates' in theirs."""
    reached = ([curve[at] for curve in curves if len(curve) > at] for at in range(len(ROUNDS) - 1))
    return [sorted(scores)[int(SURVIVORS * len(scores))] if scores else np.inf for scores in reached]
