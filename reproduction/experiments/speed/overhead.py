"""The share of a search that is not training: starting, compiling, passing data and waiting."""

import os
import tempfile
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.experiments.pso_msda import search
from reproduction.experiments.speed.protocol import Setup
from reproduction.models.training import Loop
from reproduction.report.tables import Grid
from reproduction.running.pools import LocalPool
from reproduction.running.runner import Runner
from reproduction.running.store import code_version
from reproduction.running.worker import Done, execute

#: The files in which the three backends keep compiled code.
COMPILED = ("*.so", "*.pyd", "*.nbc", "*-cache")


@dataclass(frozen=True)
class Run:
    seconds: float
    overhead_percent: float
    modules_compiled: int


@dataclass(frozen=True)
class Overhead:
    budget: str
    workers: int
    runs: dict[str, Run]

    def grid(self) -> Grid:
        rows = (
            [n, f"{r.seconds:.0f}", f"{r.overhead_percent:.0f}%", str(r.modules_compiled)]
            for n, r in self.runs.items()
        )
        return [["Run", "Seconds", "Not training", "Modules compiled"], *rows]


def _epochs_alone(call: partial[object], data: Path) -> Done:
    before, done = Loop.seconds, execute(call, data, 1, code_version())
    return Done(Loop.seconds - before, done.value, done.diverged)


class _EpochsPool(LocalPool):
    """Its tasks report only the time that they spent in epochs."""

    def submit(self, call: partial[object], sent: Path) -> Future[Done]:
        return self.executor.submit(_epochs_alone, call, sent)


def _search(setup: Setup, compiled: Path, data: Path) -> Run:
    X = setup.dataset().train.X
    swarm = BUDGETS[setup.sizes.dataset][setup.sizes.search_budget].swarm
    os.environ["PYTENSOR_FLAGS"] = f"{os.environ.get('PYTENSOR_FLAGS', '')},base_compiledir={compiled}"
    os.environ["JAX_COMPILATION_CACHE_DIR"] = str(compiled / "jax")

    def files() -> set[Path]:
        return {path for pattern in COMPILED for path in compiled.rglob(pattern)}

    before, started = files(), time.perf_counter()
    with closing(_EpochsPool(setup.jobs, 1, data)) as pool:
        runner = Runner(setup.backend, pool)
        runner.each(lambda layers: search(runner, X, layers, swarm, setup.seed), (3, 2, 1))
    seconds = time.perf_counter() - started
    return Run(seconds, 100 * (1 - runner.seconds / (seconds * setup.jobs)), len(files() - before))


def measure(setup: Setup) -> Overhead:
    """Table 2's three swarms, with an empty compiler cache and then again. No result is reused."""
    with tempfile.TemporaryDirectory(dir=setup.cache) as name:
        folder = Path(name).resolve()
        runs = {
            run: setup.alone(1, _search, folder / "compiled", folder / run) for run in ("first", "second")
        }
    return Overhead(setup.sizes.search_budget, setup.jobs, runs)
