"""The network, written once for NumPy and for PyTensor: ``xp`` is either.

Arrays are (channels, height, width, frames, clips). A convolution is some strided slices, joined, and one
matrix product. Each clip is normalised by itself, so its result never depends on another.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from reproduction.models.lips.views import VIEW

#: The parts of the clip whose means are classified, and the convolutions in space and in time.
SEGMENTS, IN_SPACE, IN_TIME = 3, 3, 2
EPSILON = np.float32(1e-3)


def _halved(side: int) -> int:
    return (side - 1) // 2


def shapes(widths: Sequence[int], classes: int) -> list[tuple[int, ...]]:
    """Of each layer's weights and biases. ``widths`` are those in space, and then that of a frame's code."""
    *in_space, code = widths
    places = (VIEW[1] // 2**IN_SPACE) * (VIEW[2] // 2**IN_SPACE)
    inputs = [
        27,
        *(9 * n for n in in_space[:-1]),
        places * in_space[-1],
        *[3 * code] * IN_TIME,
        SEGMENTS * code,
    ]
    outputs = [*in_space, *[code] * (1 + IN_TIME), classes]
    return [shape for n, m in zip(outputs, inputs, strict=True) for shape in ((n, m), (n,))]


def _scaled(xp: Any, x: Any, axes: tuple[int, ...]) -> Any:
    return x * (1 / xp.sqrt(xp.mean(x * x, axis=axes, keepdims=True) + EPSILON))


def _rectified(xp: Any, x: Any, bias: Any, axes: tuple[int, ...]) -> Any:
    """``x`` is (channels, places, clips), and is standardised over ``axes`` first."""
    x = _scaled(xp, x - xp.mean(x, axis=axes, keepdims=True), axes) + bias[:, None, None]
    return x * (x > 0)


def _shape(array: Any) -> tuple[int, ...]:
    """A graph's sizes are fixed, since JAX can reshape only to numbers that it knows."""
    return array.shape if isinstance(array, np.ndarray) else array.type.shape


def _product(xp: Any, W: Any, parts: Sequence[Any], places: int, clips: int) -> Any:
    (outputs, inputs), joined = _shape(W), xp.concatenate(parts) if parts[1:] else parts[0]
    return xp.dot(W, joined.reshape((inputs, places * clips))).reshape((outputs, places, clips))


def logits(xp: Any, parameters: Sequence[Any], rows: Any, kept: Any = 1) -> Any:
    """(clips, classes) from views. Dropout multiplies the (clips, values) of the last layer by ``kept``."""
    (frames, height, width), layers = VIEW, list(zip(parameters[::2], parameters[1::2], strict=True))
    clips = _shape(rows)[0]
    grey = rows.T.reshape((1, height * width, frames, clips))
    before = xp.concatenate([grey[:, :, :1], grey[:, :, :-1]], axis=2)
    moving = (
        _scaled(xp, one, (1, 2)) for one in (grey - xp.mean(grey, axis=2, keepdims=True), grey - before)
    )
    x, channels = xp.concatenate([grey, *moving]), 3
    for W, bias in layers[:IN_SPACE]:
        x, (height, width) = (
            x.reshape((channels, height, width, frames * clips)),
            map(_halved, (height, width)),
        )
        taps = [x[:, i : i + 2 * height : 2, j : j + 2 * width : 2] for i, j in product(range(3), repeat=2)]
        x, channels = (
            _rectified(xp, _product(xp, W, taps, height * width * frames, clips), bias, (1,)),
            _shape(W)[0],
        )
    W, bias = layers[IN_SPACE]
    x = _product(xp, W, [x], frames, clips)
    x = _rectified(xp, x - xp.mean(x, axis=1, keepdims=True), bias, (0, 1))  # without the face at rest
    for W, bias in layers[IN_SPACE + 1 : -1]:
        padded = xp.concatenate([x[:, :1], x, x[:, -1:]], axis=1)
        x = x + _rectified(
            xp, _product(xp, W, [padded[:, t : t + frames] for t in range(3)], frames, clips), bias, (0, 1)
        )
    W, bias = layers[-1]
    means = xp.mean(x.reshape((_shape(W)[1], frames // SEGMENTS, clips)), axis=1)
    return xp.dot(means.T * kept, W.T) + bias
