"""Table 2 of Sui et al., with figures of the filters and of the swarms."""

from collections.abc import Mapping, Sequence
from math import isqrt
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.report.cells import Cell, judge, proportion
from reproduction.report.figures import panels, save
from reproduction.report.tables import Table, as_json, markdown_table, printed

Outcome = Mapping[str, Any]
TITLES = {"mnist": "MNIST", "digits": "scikit-learn's 8×8 digits (substitute data, not MNIST)"}


def _in_order(outcomes: Sequence[Outcome]) -> list[Outcome]:
    return sorted(outcomes, key=lambda outcome: (outcome["column"], outcome["layers"]))


def _settings_row(track: str, outcome: Outcome) -> list[str]:
    stack = outcome["settings"]["stack"]
    noise = ", ".join(f"{level:.2f}" for level in np.atleast_1d(stack["noise"]))
    return [
        track,
        str(outcome["layers"]),
        outcome["column"],
        "-".join(map(str, stack["hidden_units"])),
        f"{'q' if stack['noise_model'] == 'maskout' else 'σ'} = {noise}",
        f"{stack['learning_rate']:.3f}",
        f"{outcome['validation_error']:.2f}",
    ]


def _model(outcome: Outcome) -> dict[str, Any]:
    """What the JSON file keeps of one network."""
    names = ("column", "layers", "settings", "search", "trials", "rejected", "validation_error", "best_epoch")
    return {name: outcome[name] for name in names if name in outcome}


def table(
    outcomes: Sequence[Outcome],
    labels: np.ndarray,
    dataset: str,
    budget: str,
    improved: Sequence[Outcome] = (),
) -> Table:
    """Score each model's predictions against the test ``labels``: the only use of them."""
    grid, tracks = printed("sui2017", 2), {"paper": _in_order(outcomes), "improved": _in_order(improved)}

    def cell(track: str, layers: int, column: str, published: float) -> Cell:
        for outcome in tracks[track]:
            if (outcome["layers"], outcome["column"]) == (layers, column):
                value, low, high = proportion(outcome["predictions"] != labels)
                same = dataset == "mnist"
                judged = judge(low, high, published, lower_is_better=True, budget=budget, same_data=same)
                return Cell(str(layers), column, track, value, low, high, [value], published, *judged)
        return Cell(str(layers), column, track, published=published, verdict="not run", reason="see --track")

    cells, ours = [], []
    beside = [
        ["Layers", "Tuned by", "Published", "Paper track [95%]", "Verdict", "Improved [95%]", "Verdict"]
    ]
    for place, column in enumerate(grid[0][1:], 1):
        for layers in (number for number in range(1, len(grid)) if grid[number][place] != "-"):
            published = float(grid[layers][place])
            paper, better = (cell(track, layers, column, published) for track in tracks)
            cells.append(paper)
            ours += [better] * (better.value is not None)
            grid[layers][place] = paper.verdict if paper.value is None else f"{paper.value:.2f}"
            right = ["-", "-"] if column == "Human" else [better.text(), better.judgement()]
            beside.append([str(layers), column, f"{published:.2f}", paper.text(), paper.judgement(), *right])
    header = ["Track", "Layers", "Tuned by", "Units", "Noise", "Learning rate", "Validation error"]
    paragraphs = [
        f"# Table 2: test error (%) on {TITLES[dataset]}, {budget} budget",
        markdown_table(beside),
        f"The published figures are Sui et al.'s, on MNIST. Intervals are Wilson's, for {len(labels):,} test "
        "images and one seed.",
        markdown_table([header, *(_settings_row(track, one) for track in tracks for one in tracks[track])]),
    ]
    if outcomes:
        paragraphs.append(
            "In `table2_filters.png` the two Human stacks are alike, since layers are trained one after "
            "another. A layer that is trained briefly, or with little noise, still looks like its random "
            "start."
        )
    paragraphs += [
        f"The {one['layers']}-layer PSO cell of the paper track is the swarm's choice number "
        f"{one['rejected'] + 1}: any stack with a better fitness diverged in full training."
        for one in tracks["paper"]
        if one["rejected"]
    ]
    models = {"models": tracks["paper"], "improved_models": tracks["improved"]}
    details = {name: as_json(list(map(_model, listed))) for name, listed in models.items()}
    return Table(dataset, budget, grid, paragraphs, cells + ours, details)


def draw_filters(outcomes: Sequence[Outcome], dataset: str, path: Path) -> None:
    """The first units of each first layer, before fine-tuning, each scaled to its own largest weight."""
    figure, axes = panels(
        1, len(outcomes), (3, 3.3), f"First-layer filters after pre-training: {TITLES[dataset]}"
    )
    for panel, outcome in zip(axes.flat, _in_order(outcomes), strict=True):
        count, side = map(isqrt, outcome["filters"].shape)
        tiles = outcome["filters"][: count**2].reshape(count, count, side, side)
        tiles = tiles / np.abs(tiles).max(axis=(2, 3), keepdims=True)
        tiles = np.pad(tiles, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=1)
        panel.imshow(np.block([list(row) for row in tiles]), cmap="gray", vmin=-1, vmax=1)
        panel.set_title(f"{outcome['column']}, {outcome['layers']}-layer")
        panel.set_axis_off()
    save(figure, path)


def draw_convergence(outcomes: Sequence[Outcome], dataset: str, path: Path) -> None:
    searched = [outcome for outcome in _in_order(outcomes) if outcome["search"]]
    figure, axes = panels(1, len(searched), (4, 3.2), f"Algorithm 1 on {TITLES[dataset]}")
    for panel, outcome in zip(axes.flat, searched, strict=True):
        generation, fitness = (
            np.array([entry[name] for entry in outcome["search"]], float)
            for name in ("generation", "fitness")
        )
        generations = np.unique(generation)
        best = [np.fmin.reduce(fitness[generation <= last]) for last in generations]
        panel.plot(generation, fitness, ".", color="0.6", label="particle")
        panel.plot(generations, best, "o-", label="swarm's best")
        panel.set(title=f"{outcome['layers']}-layer", xlabel="generation", xticks=generations)
    axes[0, 0].set_ylabel("fitness: the last layer's objective")
    axes[0, 0].legend()
    save(figure, path)
