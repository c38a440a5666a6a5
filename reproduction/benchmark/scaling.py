"""Time and peak memory of ``fit`` at ten times the rows, which come from a memory-mapped file."""

import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from reproduction.benchmark.common import Setup
from reproduction.models.autoencoder import StackedAutoencoder

WIDTHS = (200, 100)


def _write(setup: Setup, path: Path, rows: int) -> None:
    X = setup.dataset().train.X
    np.save(path, np.resize(X, (rows, X.shape[1])))


def _peak_megabytes() -> float:
    resource = import_module("resource")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )


def _fit(setup: Setup, path: Path) -> dict[str, float]:
    X = np.load(path, mmap_mode="r")
    stack = StackedAutoencoder(WIDTHS, cost="ce", epochs=1, backend=setup.backend, random_state=0)
    stack.fit(X[:100])  # compiles
    before, started = _peak_megabytes(), time.perf_counter()
    stack.fit(X)
    return {
        "rows": len(X),
        "seconds": time.perf_counter() - started,
        "data_mb": X.nbytes / 1e6,
        "before_mb": before,
        "peak_mb": _peak_megabytes(),
    }


def measure(setup: Setup) -> dict[str, Any]:
    """The peak is the resident size of the process, so it counts the pages of the file too."""
    cases = []
    with tempfile.TemporaryDirectory(dir=setup.cache) as folder:
        for rows in (setup.sizes.scaling_rows, 10 * setup.sizes.scaling_rows):
            setup.alone(1, _write, Path(folder, "rows.npy"), rows)
            cases.append(setup.alone(1, _fit, Path(folder, "rows.npy")))
    return {"widths": WIDTHS, "cases": cases}
