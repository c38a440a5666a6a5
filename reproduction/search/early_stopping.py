"""Training a candidate once, in stages, so that a weak one can be stopped early."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from reproduction.datasets.splits import Data
from reproduction.errors import DivergenceError
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.settings import Finetuning, Stack
from reproduction.search.fitness import Score, label_free_probe, labelled_probe

#: The epochs that each stage adds to every layer, and the epochs of the probe after it. A first stage of
#: one epoch would be cheaper, but its ranks say little about the last.
STAGE_EPOCHS, PROBE_EPOCHS = (3, 6), (2, 4)
STAGES = len(STAGE_EPOCHS)
#: A candidate goes on if it is among this share of the best that reached the stage before it.
SURVIVORS = 1 / 3


def stages(stack: StackedAutoencoder, data: Data, probe: Finetuning, probed: bool = True) -> Iterator[Score]:
    """Train ``stack`` on, and yield its score after each stage, or after the last alone if not ``probed``.

    A stack that diverges ends with the worst score.
    """
    try:
        for number, (epochs, probe_epochs) in enumerate(zip(STAGE_EPOCHS, PROBE_EPOCHS, strict=True), 1):
            stack.set_params(epochs=epochs, warm_start=True).fit(data.X)
            if probed or number == STAGES:
                brief = replace(probe, epochs=probe_epochs)
                yield labelled_probe(stack, data, brief) if data.labelled else label_free_probe(stack, data)
    except DivergenceError:
        yield Score(np.inf)


def train_candidate(
    data: Data, stack: Stack, probe: Finetuning, limits: Sequence[float], seed: int, backend: str
) -> list[Score]:
    """The score after each stage, up to the first whose fitness is above its limit."""
    scores = []
    for at, score in enumerate(stages(StackedAutoencoder.of(stack, seed, backend), data, probe)):
        scores.append(score)
        if at < len(limits) and score.fitness > limits[at]:
            break
    return scores


def cutoffs(curves: Sequence[Sequence[float]]) -> list[float]:
    """The fitness to reach in each stage but the last, given the earlier candidates' in theirs."""
    reached = ([curve[at] for curve in curves if len(curve) > at] for at in range(STAGES - 1))
    return [sorted(scores)[int(SURVIVORS * len(scores))] if scores else np.inf for scores in reached]
