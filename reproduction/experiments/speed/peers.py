"""The two steps as a PyTorch user would write them. They train no model of the project."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from torch.nn import functional

from reproduction.models.settings import Finetuning, Stack


def _mdae(noise: float, x: torch.Tensor, W: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    y = torch.sigmoid(torch.addmm(b, x, W))
    logits = torch.addmm(c, y, W.T)
    z, squares = torch.sigmoid(logits), W * W
    loss = functional.binary_cross_entropy_with_logits(logits, x, reduction="sum")
    penalty = ((z * (1 - z)) @ squares * (y * (1 - y)) ** 2 * ((x * x) @ squares)).sum()
    return (loss + penalty * (noise / (1 - noise) / 2)) / len(x)


_compiled = cache(lambda: torch.compile(_mdae, dynamic=False))


def _epoch(
    optimiser: torch.optim.Optimizer, loss: Callable[..., torch.Tensor], rows: torch.Tensor, batch: int
) -> None:
    for index in torch.randperm(len(rows), device=rows.device).split(batch):
        optimiser.zero_grad()
        loss(index).backward()
        optimiser.step()


def pretrain(
    stack: Stack, X: np.ndarray, layer: Sequence[np.ndarray], compiled: bool = False, device: str = "cpu"
) -> list[np.ndarray]:
    """An epoch of SGD on the mDAE with mask-out noise and cross-entropy. Returns the new layer."""
    parameters = [torch.tensor(part, requires_grad=True, device=device) for part in layer]
    rows = torch.from_numpy(X).to(device)
    objective, noise = _compiled() if compiled else _mdae, float(np.max(stack.noise))
    optimiser = torch.optim.SGD(parameters, lr=stack.learning_rate)
    _epoch(optimiser, lambda index: objective(noise, rows[index], *parameters), rows, stack.batch_size)
    return [part.numpy(force=True) for part in parameters]


def finetune(
    settings: Finetuning, X: np.ndarray, y: np.ndarray, units: int, device: str = "cpu"
) -> np.ndarray:
    """An epoch of fused Adam on a sigmoid MLP, with input noise and dropout. Returns the first weights."""
    hidden, dropout = torch.nn.Linear(X.shape[1], units), torch.nn.Dropout(settings.dropout)
    model = torch.nn.Sequential(hidden, torch.nn.Sigmoid(), dropout, torch.nn.Linear(units, y.max() + 1))
    model, rows, labels = model.to(device), torch.from_numpy(X).to(device), torch.from_numpy(y).to(device)

    def loss(index: torch.Tensor) -> torch.Tensor:
        x = rows[index]
        return functional.cross_entropy(model(x + settings.input_noise * torch.randn_like(x)), labels[index])

    optimiser = torch.optim.Adam(model.parameters(), settings.learning_rate, fused=True)
    _epoch(optimiser, loss, rows, settings.batch_size or 1)
    return hidden.weight.numpy(force=True)
