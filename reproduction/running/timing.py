"""The one model of time: what work takes on one recent core, from its sizes alone.

It gives every estimate that a command prints. The improved search also plans by it, and so does the same work
on every machine; a change to the figures for Adam changes that search's results.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

#: Nanoseconds for any step, and in it for each weight, each weight and row, and each unit and row.
PRETRAINING = {"adam": (3e5, 9.5, 0.21, 15), "sgd": (1e4, 1.0, 0.15, 4)}
FINETUNING = {"adam": (3e5, 6, 0.075, 20), "sgd": (1e4, 1.0, 0.05, 4)}
#: The same for the ladder's noisy encoder, and what its decoder and its consistency add.
LADDER = ((5e4, 1.5, 0.047, 7), (3e5, 3.3, 0.11, 0), (1.5e5, 0, 0.055, 0))
#: The part of a wide ladder's time that is left without its decoder.
ENCODER_SHARE = 0.35
#: The seconds that preparing a ladder's graph takes, without and with a decoder.
LADDER_GRAPH = (0.25, 0.55)
#: How many times as long a backend takes on a CPU, for a ladder's steps and for its graph.
BACKEND_PACE = {"c": (1, 1), "jax": (2, 5), "numba": (3, 5)}
#: The seconds of one step of the lip reader at its default widths, with the views of its clips.
READER_STEP = 0.03


def pretraining_seconds(
    widths: Sequence[float], rows: int, epochs: float, batch: int, optimizer: str
) -> float:
    """``widths`` starts with the number of inputs."""
    step, update, product, unit = PRETRAINING[optimizer]
    steps = (step + a * b * (update + product * batch) + unit * batch * (a + b) for a, b in pairwise(widths))
    return epochs * ceil(rows / batch) * sum(steps) * 1e-9


def finetuning_seconds(
    widths: Sequence[float], rows: int, epochs: float, batch: int, optimizer: str
) -> float:
    (step, update, product, unit), weights = FINETUNING[optimizer], sum(a * b for a, b in pairwise(widths))
    step = step + weights * (update + product * batch) + unit * batch * sum(widths)
    return epochs * ceil(rows / batch) * step * 1e-9


def linear_svm_seconds(rows: int, inputs: int) -> float:
    return 2e-7 * rows * inputs


def kernel_seconds(rows: int) -> float:
    """A cross-validated kernel machine, or like work on a Gram matrix."""
    return 8e-7 * rows**2


def ladder_seconds(widths: Sequence[int], batch: int, steps: int, decodes: bool, consistent: bool) -> float:
    """``widths`` are those of the input, the hidden layers and any output."""
    weights, parts = sum(a * b for a, b in pairwise(widths)), (True, decodes, consistent)
    sizes = 1, weights, weights * batch, batch * sum(widths)
    costs = (
        cost * size
        for part, row in zip(parts, LADDER, strict=True)
        if part
        for cost, size in zip(row, sizes, strict=True)
    )
    return steps * sum(costs) * 1e-9
