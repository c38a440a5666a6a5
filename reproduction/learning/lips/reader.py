"""A trained lip reader and its file. It is plain NumPy, so using it needs no backend."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

import lbptop
from reproduction.learning.archive import Format, numbers
from reproduction.models.lips import layers, views

FORMAT = Format("pso-msda lip reader", 1, "lipread fit")
#: A clip's row has so many values for the networks, and then so many of LBP-TOP.
PIXELS, HISTOGRAMS = prod(views.KEPT), 5 * 2 * 5 * 3 * 59
#: So many clips go through a network at once.
BLOCK = 32


def row_of(clip: np.ndarray) -> np.ndarray:
    """All that the reader takes from grey mouth frames. A mouth speaks alike on both sides."""
    clip = lbptop.read_clip(clip, mouth="cropped", size=(60, 80))
    histograms = [lbptop.describe(one, segments=5, frames=20) for one in (clip, clip[:, :, ::-1])]
    return np.concatenate([views.shrunk(clip), np.sqrt(np.mean(histograms, axis=0))], dtype=np.float32)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def network_logits(
    networks: Sequence[Sequence[np.ndarray]], X: np.ndarray, timings: views.Timings = views.UNTIMED
) -> np.ndarray:
    """The mean over the networks, the ``timings``, and each clip and its mirror image."""

    def of(rows: np.ndarray) -> np.ndarray:
        seen = views.plain_views(rows[:, :PIXELS], timings)
        return np.mean([layers.logits(np, network, view) for network in networks for view in seen], axis=0)

    return np.concatenate([of(X[start : start + BLOCK]) for start in range(0, len(X), BLOCK)])


@dataclass(frozen=True)
class Reader:
    """``networks`` on the pixels, and a linear classifier on LBP-TOP, whose logits have this ``share``."""

    networks: Sequence[Sequence[np.ndarray]]
    weights: np.ndarray
    biases: np.ndarray
    share: float

    def linear_logits(self, X: np.ndarray) -> np.ndarray:
        return X[:, PIXELS:] @ self.weights + self.biases

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        logits = self.share * self.linear_logits(X)
        if self.share < 1:
            logits = logits + (1 - self.share) * network_logits(self.networks, X, views.TIMINGS)
        return np.exp(log_softmax(logits.astype(float)))


@dataclass(frozen=True)
class Model:
    """``reading`` has the settings of ``lbptop.read_clip`` in training, whose crops had this ``height``."""

    reader: Reader
    classes: Sequence[str]
    reading: dict[str, Any]
    height: float
    about: dict[str, Any]


def save(model: Model, path: Path | str) -> None:
    reader, header = model.reader, {name: value for name, value in vars(model).items() if name != "reader"}
    widths = [len(bias) for bias in reader.networks[0][1 : 2 * layers.IN_SPACE + 2 : 2]]
    arrays = {
        f"network{n}_{at}": part for n, one in enumerate(reader.networks) for at, part in enumerate(one)
    }
    header |= {"networks": len(reader.networks), "widths": widths, "share": reader.share}
    FORMAT.save(path, header, arrays | {"weights": reader.weights, "biases": reader.biases})


def load(path: Path | str) -> Model:
    with FORMAT.opened(path) as (header, archive):
        classes = list(map(str, header["classes"]))
        shapes = list(enumerate(layers.shapes(header["widths"], len(classes))))
        networks = [
            [numbers(archive, f"network{n}_{at}", *shape) for at, shape in shapes]
            for n in range(max(1, header["networks"]))
        ]
        linear = (
            numbers(archive, "weights", HISTOGRAMS, len(classes)),
            numbers(archive, "biases", len(classes)),
        )
        reader = Reader(networks, *linear, float(header["share"]))
        return Model(reader, classes, dict(header["reading"]), float(header["height"]), header["about"])
