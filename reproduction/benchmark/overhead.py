"""The share of a search that is not training: starting, compiling, passing data and waiting."""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from reproduction.benchmark.common import Setup
from reproduction.experiments.mnist import BUDGETS
from reproduction.experiments.pso_msda import search
from reproduction.running.pools import LocalPool
from reproduction.running.runner import Runner
from reproduction.running.store import Store

#: The files in which the three backends keep compiled code.
COMPILED = ("*.so", "*.pyd", "*.nbc", "*-cache")


def _search(setup: Setup, compiled: Path, store: Path) -> dict[str, float]:
    X = setup.dataset().train.X
    swarm = BUDGETS[setup.sizes.dataset][setup.sizes.search_budget].swarm
    os.environ["PYTENSOR_FLAGS"] = f"{os.environ.get('PYTENSOR_FLAGS', '')},base_compiledir={compiled}"
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(compiled / "jax")

    def files() -> set[Path]:
        return {path for pattern in COMPILED for path in compiled.rglob(pattern)}

    before, started = files(), time.perf_counter()
    with closing(LocalPool(setup.jobs, 1, store)) as pool:
        runner = Runner(pool, Store(store), setup.backend)
        runner.each(lambda layers: search(runner, X, layers, swarm, setup.seed), (3, 2, 1))
    seconds = time.perf_counter() - started
    training = sum(runner.training_seconds.values())
    return {
        "seconds": seconds,
        "overhead_percent": 100 * (1 - training / (seconds * setup.jobs)),
        "modules_compiled": len(files() - before),
    }


def measure(setup: Setup) -> dict[str, Any]:
    """Table 2's three swarms, with an empty compiler cache and then again. No result is reused."""
    with tempfile.TemporaryDirectory(dir=setup.cache) as name:
        folder = Path(name).resolve()
        runs = {
            run: setup.alone(1, _search, folder / "compiled", folder / run) for run in ("first", "second")
        }
    return {"budget": setup.sizes.search_budget, "workers": setup.jobs, "runs": runs}
