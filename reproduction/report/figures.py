"""What all figures share."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from reproduction.files import atomic


def panels(rows: int, columns: int, size: tuple[float, float], title: str) -> tuple[Figure, Any]:
    """A figure that needs no display, and its axes as a 2-D array. ``size`` is one panel's, in inches."""
    figure = Figure(figsize=(max(size[0] * columns, 7), size[1] * rows + 0.4), layout="constrained")
    figure.suptitle(title, wrap=True)
    return figure, figure.subplots(rows, columns, squeeze=False)


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)
