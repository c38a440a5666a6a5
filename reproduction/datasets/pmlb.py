"""Tables of the Penn Machine Learning Benchmarks (Olson et al. 2017, Romano et al. 2021)."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from reproduction.datasets.user import read_training
from reproduction.errors import UserError


class RawTable(NamedTuple):
    """Unscaled columns. With ``classes``, ``y`` counts them from 0."""

    name: str
    X: np.ndarray
    y: np.ndarray
    classes: bool


def _load(path: Path) -> RawTable:
    """PMLB starts the name of a regression table with a number."""
    classes = not path.name[0].isdigit()
    data = read_training(path, target="target", task="classification" if classes else "regression")
    assert data.y is not None
    if (data.y == "").any() if classes else np.isnan(data.y).any():
        raise UserError(f"{path} has rows with no target.")
    y = np.unique(data.y, return_inverse=True)[1] if classes else data.y
    return RawTable(path.name.removesuffix(".tsv.gz"), data.X, y, classes)


def load_tables(data_dir: Path | None) -> list[RawTable]:
    """All that ``data_dir`` holds as ``tables/NAME.tsv.gz``. None is downloaded."""
    return [_load(path) for path in sorted(data_dir.glob("tables/[!.]*.tsv.gz"))] if data_dir else []
