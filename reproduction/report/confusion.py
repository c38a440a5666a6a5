"""Confusion matrices, side by side."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from reproduction.report.figures import panels, save


def draw_confusions(
    matrices: Mapping[str, np.ndarray], classes: Sequence[str], title: str, path: Path
) -> None:
    """Each matrix counts by true class (rows) and predicted class (columns)."""
    rows = -(-len(matrices) // 4)
    figure, axes = panels(rows, -(-len(matrices) // rows), (4.4, 4.4), title)
    for panel in axes.flat[len(matrices) :]:
        panel.set_axis_off()
    named = range(0, len(classes), -(-len(classes) // 30))  # too many names would only overlap
    names, style = [classes[index][:24] for index in named], {"fontsize": 8, "parse_math": False}
    for panel, (name, counts) in zip(axes.flat, matrices.items(), strict=False):
        shares = 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = panel.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        panel.set_xticks(named, names, rotation=90 * (max(map(len, names)) > 2), **style)
        panel.set_yticks(named, names, **style)
        panel.set_title(name[:48], parse_math=False, fontsize="medium")
        panel.set(xlabel="predicted", ylabel="true" * panel.get_subplotspec().is_first_col())
    figure.colorbar(image, ax=axes, label="% of the true class", shrink=0.7)
    save(figure, path)
