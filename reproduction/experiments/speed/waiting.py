"""Whole commands, each in a new process: the first results on a new machine, and a model in use."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from reproduction.datasets.user import read_training
from reproduction.experiments.speed.protocol import Setup
from reproduction.files import writing
from reproduction.learning import model_file
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.classifier import FineTunedClassifier
from reproduction.models.scaling import Scaling
from reproduction.report.tables import Grid

TINY_FIT = """
import numpy, reproduction
stack = reproduction.StackedAutoencoder((8, 4), epochs=1)
reproduction.FineTunedClassifier(stack, epochs=1).fit(numpy.eye(20), numpy.arange(20) % 2)
"""
#: It also writes what the command wrote. Reading that back is not counted, so it prints its own time.
PANDAS = """
import sys, time
started = time.perf_counter()
import pandas
pandas.read_csv(sys.argv[1])
seconds, written = time.perf_counter() - started, pandas.read_csv(sys.argv[2], dtype="float32")
started = time.perf_counter()
written.to_csv(sys.argv[2], index=False)
print(seconds + time.perf_counter() - started)
"""


@dataclass(frozen=True)
class Waits:
    """The seconds of each job, and for some those that pandas needs to read and write the same files."""

    seconds: dict[str, float]
    pandas: dict[str, float]

    def grid(self) -> Grid:
        beside = {job: [f"{s:.1f}", f"{self.seconds[job] / s:.2f}×"] for job, s in self.pandas.items()}
        rows = ([job, f"{seconds:.1f}", *beside.get(job, "--")] for job, seconds in self.seconds.items())
        return [["Job", "Seconds", "pandas, s", "Times pandas"], *rows]


def _seconds(compiled: Path, *words: object) -> float:
    flags = {"PYTENSOR_FLAGS": f"{os.environ.get('PYTENSOR_FLAGS', '')},base_compiledir={compiled}"}
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, *map(str, words)], env=os.environ | flags, capture_output=True, check=True
    )
    return time.perf_counter() - started


def _write_table_and_model(setup: Setup, table: Path, model: Path) -> int:
    X, y = setup.dataset().train
    with writing(table):
        pd.DataFrame((255 * X).round().astype(int)).add_prefix("pixel").assign(label=y).to_csv(
            table, index=False
        )
    data, units = read_training(table, target="label"), setup.sizes.layers[0][1]
    scaling, stack = Scaling.of(data.X), StackedAutoencoder((units, units // 2), epochs=0)
    tuned = FineTunedClassifier(stack, epochs=1, random_state=setup.seed).fit(scaling(data.X), data.y)
    model_file.save(model_file.Model(replace(tuned.network_, scaling=scaling), data.schema, {}), model)
    return len(y)


def measure(setup: Setup) -> Waits:
    waits = Waits({}, {})
    with tempfile.TemporaryDirectory(dir=setup.cache) as name:
        table, model, out, first, second = (
            Path(name, n).resolve() for n in ("in.csv", "model", "out.csv", "1", "2")
        )
        for job in ("the first tiny `fit`", "the same again"):
            waits.seconds[job] = _seconds(first, "-c", TINY_FIT)
        flags = ["--dataset", "digits", "--budget", setup.sizes.search_budget]
        table2 = ["-m", "reproduction.table2", *flags, "--out", name]
        waits.seconds[f"the first `table2 {' '.join(flags)}`"] = _seconds(second, *table2)
        rows = setup.alone(1, _write_table_and_model, table, model)
        for verb in ("predict", "transform"):
            job = f"`learn {verb}` on {rows:,} rows"
            waits.seconds[job] = _seconds(first, "-m", "reproduction.learn", verb, model, table, "-o", out)
            waits.pandas[job] = float(subprocess.check_output([sys.executable, "-c", PANDAS, table, out]))
    return waits
