"""The network, written once for NumPy and for PyTensor: ``xp`` is either.

Arrays are (channels, height, width, frames, clips). A convolution is some strided slices, joined, and one
matrix product. Each clip is normalised by itself, so its result never depends on another.
"""

from collections.abc import Sequence
from itertools import product
from math import prod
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


def _mean(xp: Any, x: Any, axes: tuple[int, ...]) -> Any:
    """With no division, here or in a scale: PyTensor would move that into the loop over all of ``x``."""
    return xp.sum(x, axis=axes, keepdims=True) * np.float32(1 / prod(_shape(x)[axis] for axis in axes))


def _scale(variance: Any) -> Any:
    return (abs(variance) + EPSILON) ** np.float32(-0.5)


def _rectified(xp: Any, x: Any, bias: Any, axes: tuple[int, ...]) -> Any:
    """``x`` is (channels, places, clips), and is standardised over ``axes`` first.

    That is folded into one scale and one shift, since each array of the size of ``x`` is dear.
    """
    mean = _mean(xp, x, axes)
    scale = _scale(_mean(xp, x * x, axes) - mean * mean)
    x = x * scale + (bias[:, None, None] - mean * scale)
    return x * (x > 0)


def _shape(array: Any) -> tuple[int, ...]:
    """A graph's sizes are fixed, since JAX can reshape only to numbers that it knows."""
    return array.shape if isinstance(array, np.ndarray) else array.type.shape


def _product(xp: Any, W: Any, parts: Sequence[Any], places: int, clips: int) -> Any:
    (outputs, inputs), joined = _shape(W), xp.concatenate(parts) if parts[1:] else parts[0]
    return xp.dot(W, joined.reshape((inputs, places * clips))).reshape((outputs, places, clips))


def motion(xp: Any, rows: Any) -> list[Any]:
    """Views with each frame less the clip's mean, and less the frame before. Both have a spread of 1."""
    (clips, values), frames = _shape(rows), VIEW[0]
    same, pixels = np.eye(frames, dtype="f"), rows.reshape((clips * values // frames, frames))
    changes = (same - np.float32(1 / frames), same - same[:, np.r_[0, : frames - 1]])
    moving = (xp.dot(pixels, change).reshape((clips, values)) for change in changes)
    return [one * _scale(_mean(xp, one * one, (1,))) for one in moving]


def codes(xp: Any, parameters: Sequence[Any], rows: Any) -> Any:
    """(code, frames, clips) from views, by all layers but the last."""
    (frames, height, width), layers = VIEW, list(zip(parameters[::2], parameters[1::2], strict=True))
    clips = _shape(rows)[0]
    x, channels = xp.concatenate([one.T for one in (rows, *motion(xp, rows))]), 3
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
    return x


def logits(xp: Any, parameters: Sequence[Any], rows: Any, kept: Any = 1) -> Any:
    """(clips, classes) from views. Dropout multiplies the (clips, values) of the last layer by ``kept``."""
    x, (W, bias) = codes(xp, parameters, rows), parameters[-2:]
    means = xp.mean(x.reshape((_shape(W)[1], VIEW[0] // SEGMENTS, _shape(rows)[0])), axis=1)
    return xp.dot(means.T * kept, W.T) + bias
