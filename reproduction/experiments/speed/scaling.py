"""Time and peak memory of ``fit`` at ten times the rows, which come from a memory-mapped file."""

import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

from reproduction.experiments.speed.protocol import Setup
from reproduction.files import writing
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.report.tables import Grid

WIDTHS = (200, 100)


@dataclass(frozen=True)
class Case:
    rows: int
    seconds: float
    data_mb: float
    before_mb: float
    peak_mb: float


@dataclass(frozen=True)
class Growth:
    widths: tuple[int, ...]
    cases: list[Case]

    def grid(self) -> Grid:
        rows = (
            list(map(format, vars(case).values(), (",", ".1f", ".0f", ".0f", ".0f"))) for case in self.cases
        )
        return [["Rows", "Seconds", "Data, MB", "Process before, MB", "Peak, MB"], *rows]


def _write(setup: Setup, path: Path, rows: int) -> None:
    X = setup.dataset().train.X
    with writing(path):
        np.save(path, np.resize(X, (rows, X.shape[1])))


def _peak_megabytes() -> float:
    resource = import_module("resource")
    return (
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    )


def _fit(setup: Setup, path: Path) -> Case:
    X = np.load(path, mmap_mode="r")
    stack = StackedAutoencoder(WIDTHS, cost="ce", epochs=1, backend=setup.backend, random_state=0)
    stack.fit(X[:100])  # compiles
    before, started = _peak_megabytes(), time.perf_counter()
    stack.fit(X)
    return Case(len(X), time.perf_counter() - started, X.nbytes / 1e6, before, _peak_megabytes())


def measure(setup: Setup) -> Growth:
    """The peak is the resident size of the process, so it counts the pages of the file too."""
    cases = []
    with tempfile.TemporaryDirectory(dir=setup.cache) as folder:
        for rows in (setup.sizes.scaling_rows, 10 * setup.sizes.scaling_rows):
            setup.alone(1, _write, Path(folder, "rows.npy"), rows)
            cases.append(setup.alone(1, _fit, Path(folder, "rows.npy")))
    return Growth(WIDTHS, cases)
