"""What a training step is measured against. Neither trains any model of the project."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

import numpy as np

Epoch = Callable[[np.ndarray, Sequence[np.ndarray]], Any]


def products_alone(batch: int, inputs: int, units: int) -> Epoch:
    """The ten matrix products of an mDAE step with mask-out noise, in NumPy, with nothing allocated."""
    rng = np.random.default_rng(0)
    shapes = (batch, inputs), (batch, units), (inputs, units), (inputs, units)
    x, y, W, squares = (rng.random(shape, dtype=np.float32) for shape in shapes)
    like_x, like_y, like_W = map(np.empty_like, (x, y, W))
    forward = [(x, W, like_y), (y, W.T, like_x), (x, squares, like_y), (x, squares, like_y)]
    backward = [(y, squares.T, like_x), (x, W, like_y), *[(x.T, y, like_W)] * 4]

    def epoch(X: np.ndarray, layer: Sequence[np.ndarray]) -> None:
        for _ in range(len(X) // batch):
            for left, right, out in forward + backward:
                np.matmul(left, right, out=out)

    return epoch


def pytorch(batch: int, noise: float, rate: float, *, compiled: bool) -> Epoch:
    """The same objective and SGD as a PyTorch user would write them, on the CPU. Returns the new layer."""
    torch = import_module("torch")

    def objective(x: Any, W: Any, b: Any, c: Any) -> Any:
        y = torch.sigmoid(torch.addmm(b, x, W))
        logits = torch.addmm(c, y, W.T)
        z, squares = torch.sigmoid(logits), W * W
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, x, reduction="sum")
        penalty = ((z * (1 - z)) @ squares * (y * (1 - y)) ** 2 * ((x * x) @ squares)).sum()
        return (loss + penalty * (noise / (1 - noise) / 2)) / len(x)

    mean = torch.compile(objective, dynamic=False) if compiled else objective

    def epoch(X: np.ndarray, layer: Sequence[np.ndarray]) -> list[np.ndarray]:
        parameters = [torch.tensor(part, requires_grad=True) for part in layer]
        optimiser, rows = torch.optim.SGD(parameters, lr=rate), torch.from_numpy(X)
        for index in torch.randperm(len(X)).split(batch):
            optimiser.zero_grad()
            mean(rows[index], *parameters).backward()
            optimiser.step()
        return [part.detach().numpy() for part in parameters]

    return epoch
