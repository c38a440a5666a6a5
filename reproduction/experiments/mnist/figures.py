"""The figures beside Table 2: the learned filters, and the swarms' convergence."""

from collections.abc import Mapping, Sequence
from math import isqrt
from pathlib import Path

import numpy as np

from reproduction.experiments.mnist.budgets import TITLES
from reproduction.experiments.mnist.scores import Model
from reproduction.report.figures import panels, save


def draw_filters(filters: Mapping[str, np.ndarray], dataset: str, path: Path) -> None:
    """The first units of each first layer, before fine-tuning, each scaled to its own largest weight."""
    title = f"First-layer filters after pre-training: {TITLES[dataset]}"
    figure, axes = panels(1, len(filters), (3, 3.5), title)
    for panel, (name, weights) in zip(axes.flat, sorted(filters.items()), strict=True):
        count, side = map(isqrt, weights.shape)
        tiles = weights[: count**2].reshape(count, count, side, side)
        tiles = tiles / np.abs(tiles).max(axis=(2, 3), keepdims=True)
        tiles = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=1)
        panel.imshow(np.block([list(row) for row in tiles]), cmap="gray", vmin=-1, vmax=1)
        panel.set_title(name)
        panel.set_axis_off()
    caption = (
        "The Human stacks share a first layer. One trained briefly, or with little noise, stays near random."
    )
    figure.supxlabel(caption, fontsize="medium", wrap=True)
    save(figure, path)


def draw_convergence(searched: Sequence[Model], dataset: str, path: Path) -> None:
    figure, axes = panels(1, len(searched), (4, 3.2), f"Algorithm 1 on {TITLES[dataset]}")
    for panel, model in zip(axes.flat, searched, strict=True):
        generation, fitness = np.array([(one.generation, one.fitness) for one in model.history.search]).T
        generations = np.unique(generation)
        best = [np.fmin.reduce(fitness[generation <= last]) for last in generations]
        panel.plot(generation, fitness, ".", color="0.6", label="particle")
        panel.plot(generations, best, "o-", label="swarm's best")
        panel.set(title=f"{model.name}, seed {model.seed}", xlabel="generation", xticks=generations)
        panel.set_yscale("log")
    axes[0, 0].set_ylabel("fitness: the last layer's objective")
    axes[0, 0].legend(loc="upper right")
    save(figure, path)
