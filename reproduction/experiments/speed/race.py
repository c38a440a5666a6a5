"""The mSDA against the SDA, timed as Chen et al. did: pre-training until the best features for a linear SVM.

Workers find the errors after each number of epochs. An epoch is then timed with no worker beside it.
"""

import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from reproduction.datasets.amaral import load
from reproduction.datasets.splits import Data, Dataset, no_rows
from reproduction.datasets.variations import VARIATIONS, rebuilt
from reproduction.errors import DivergenceError
from reproduction.experiments.speed.protocol import Setup, seconds_side_by_side
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.settings import Stack
from reproduction.report.cells import Cell, spread
from reproduction.report.tables import Grid, Tables
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for
from reproduction.running.pools import LocalPool
from reproduction.running.runner import Runner, Task
from reproduction.running.store import Store
from reproduction.search.ties import first_best

KINDS, SEEDS, CLAIMED = ("mdae", "dae"), 3, 10
LAYER = Stack(cost="ce", noise_model="gaussian", batch_size=20)


@dataclass(frozen=True)
class Curve:
    """The SVM's validation error after each number of epochs, and its test predictions at the first best."""

    errors: list[float]
    predictions: np.ndarray


@dataclass(frozen=True)
class Side:
    """One kind on one data set: what was chosen for it, and each seed's validation errors and test error."""

    noise: float
    rate: float
    C: float
    validation: list[list[float]]
    test: list[float]
    epoch_seconds: float = 0.0

    @property
    def best(self) -> np.ndarray:
        return np.min(self.validation, axis=1)

    def seconds(self, epochs: Sequence[int], goals: np.ndarray) -> np.ndarray:
        """How long each seed trains until it first reaches its goal."""
        return self.epoch_seconds * np.take(
            epochs, (np.array(self.validation) <= goals[:, None]).argmax(axis=1)
        )


@dataclass(frozen=True)
class Race:
    epochs: list[int]
    heats: dict[str, dict[str, Side]]

    def gain(self, name: str, equal: bool = False) -> Cell:
        """The geometric mean of the DAE's time over the mDAE's, to its own best or to an ``equal`` error."""
        sides = [self.heats[name][kind] for kind in KINDS]
        shared = np.max([side.best for side in sides], axis=0)
        mdae, dae = (side.seconds(self.epochs, shared if equal else side.best) for side in sides)
        logs = np.log(dae / mdae)
        value, low, high = np.exp(logs.mean() + spread(logs) * np.array([0, -1, 1])).tolist()
        return Cell(name, name, "", value=value, low=low, high=high, published=CLAIMED)

    def stalls(self, name: str) -> bool:
        """Whether every mDAE ends behind every DAE. Its time is then that to worse features."""
        mdae, dae = (self.heats[name][kind].best for kind in KINDS)
        return bool(mdae.min() > dae.max())

    def grid(self) -> Grid:
        grid = [["Data", "Test error, mDAE", "DAE", "Seconds, mDAE", "DAE", "Gain", "Gain to an equal error"]]
        for name, heat in self.heats.items():
            errors = (f"{np.mean(heat[kind].test):.2f}%" for kind in KINDS)
            seconds = (f"{heat[kind].seconds(self.epochs, heat[kind].best).mean():.0f}" for kind in KINDS)
            grid.append([name, *errors, *seconds, self.gain(name).text(), self.gain(name, True).text()])
        return grid


def curve(data: Data, stack: Stack, C: float, epochs: Sequence[int], seed: int, backend: str) -> Curve:
    layer, errors, predictions = StackedAutoencoder.of(stack, None, backend), list[float](), no_rows()
    layer.set_params(warm_start=True, random_state=np.random.RandomState(seed))  # new noise in each stretch
    for more in np.diff([0, *epochs]).tolist():
        layer.set_params(epochs=more).fit(data.X)
        svm = LinearSVC(C=C, dual=True, tol=0.1, random_state=0)
        machine = make_pipeline(StandardScaler(with_std=False), svm)  # centred codes converge far sooner
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            machine.fit(layer.transform(data.X), data.y)
        errors.append(100 * float(np.mean(machine.predict(layer.transform(data.X_val)) != data.y_val)))
        if len(data.X_test) and np.argmin(errors) == len(errors) - 1:
            predictions = machine.predict(layer.transform(data.X_test))
    return Curve(errors, predictions)


def _side(runner: Runner, setup: Setup, dataset: Dataset, epochs: list[int], kind: str) -> Side:
    """A seed of its own chooses the noise and the rate, and then C. In a tie, the first candidate wins."""
    sizes, base = setup.sizes, replace(LAYER, kind=kind, hidden_units=(setup.sizes.race_units,))
    tuning, data = dataset.without_test(sizes.race_rows), dataset.without_test_labels(sizes.race_rows)
    trial = min(epochs[-1], sizes.race_tuning_epochs * sizes.race_rows // len(data.X))  # as many steps

    def best(options: list[tuple[Stack, float]]) -> tuple[Stack, float]:
        calls = (partial(curve, tuning, *one, [trial], setup.seed + SEEDS, setup.backend) for one in options)
        curves = runner.attempt(map(Task, calls))
        errors = [np.inf if isinstance(one, DivergenceError) else one.errors[0] for one in curves]
        return options[first_best(range(len(options)), errors.__getitem__)]

    grid = product(sizes.race_noises, sizes.race_rates)
    stack, _ = best([(replace(base, noise=noise, learning_rate=rate), 0.1) for noise, rate in grid])
    _, C = best([(stack, C) for C in (0.01, 0.1, 1.0)])
    seeds = range(setup.seed, setup.seed + SEEDS)
    curves = runner.run(Task(partial(curve, data, stack, C, epochs, seed, setup.backend)) for seed in seeds)
    test = [100 * float(np.mean(one.predictions != dataset.test.y)) for one in curves]
    return Side(np.asarray(stack.noise).item(), stack.learning_rate, C, [one.errors for one in curves], test)


def _timed(setup: Setup, X: np.ndarray, sides: dict[str, Side]) -> dict[str, Side]:
    fits, epochs = {}, max(1, setup.sizes.race_rows // len(X))
    for kind, side in sides.items():
        stack = replace(
            LAYER, kind=kind, hidden_units=(setup.sizes.race_units,), noise=side.noise, epochs=epochs
        )
        layer = StackedAutoencoder.of(replace(stack, learning_rate=side.rate), setup.seed, setup.backend)
        fits[kind] = partial(layer.fit(X).set_params(warm_start=True).fit, X)
    seconds = seconds_side_by_side(fits, 2 * setup.sizes.repeats - 1)
    return {kind: replace(side, epoch_seconds=seconds[kind] / epochs) for kind, side in sides.items()}


def measure(setup: Setup) -> Race:
    digits, most = setup.dataset(), setup.sizes.race_epochs
    datasets = [rebuilt(name, digits) for name in VARIATIONS]
    datasets += [load("rectangles", setup.data_dir)] if digits.name == "mnist" else []
    epochs = [*(2**power for power in range(most.bit_length()) if 1.5 * 2**power < most), most]
    with closing(LocalPool(setup.jobs, 1, setup.cache / "data")) as pool:
        runner = Runner(setup.backend, pool, Store(setup.cache / "tasks"))
        found = runner.each(
            lambda one: runner.each(partial(_side, runner, setup, one, epochs), KINDS), datasets
        )
    heats = {
        one.name: setup.alone(
            1, _timed, one.train.X[: setup.sizes.race_rows], dict(zip(KINDS, sides, strict=True))
        )
        for one, sides in zip(datasets, found, strict=True)
    }
    return Race(epochs, heats)


def speed(tables: Tables) -> Verdict:
    """Confirmed if, on some data set, the DAE is shown to need over 10 times the mDAE's time to reach its
    best features for a linear SVM, and not every mDAE ends behind every DAE there. Refuted if it is shown to
    need less than that on each."""
    if not (table := evidence(tables, "bench/race")):
        return NOT_RUN
    if "heats" not in table.details:  # version 1 of the file
        return Verdict("open", "This race timed fine-tuned errors. Run `bench --parts race`.", [table.path])
    race = Race(table.detail("epochs", list[int]), table.detail("heats", dict[str, dict[str, Side]]))
    gains = {name: race.gain(name) for name in race.heats}
    listed = "; ".join(f"{gain.text()} on {name}" for name, gain in gains.items())
    text = (
        f"With one layer, {SEEDS} seeds and up to {race.epochs[-1]} epochs, the DAE's time as a "
        f"multiple of the mDAE's is {listed}."
    )
    if stalled := [name for name in gains if race.stalls(name)]:
        text += f" On {' and '.join(stalled)}, the mDAE stops at worse features, so its time is no gain."
    faster = any((gain.low or 0) > CLAIMED for name, gain in gains.items() if name not in stalled)
    word = word_for(faster, all((gain.high or 0) < CLAIMED for gain in gains.values()), table)
    measure = "the DAE's time as a multiple of the mDAE's"
    shown = {name + " (the mDAE stalls)" * (name in stalled): gain for name, gain in gains.items()}
    return Verdict(word, text, [table.path], shown, measure, "two data sets are our rebuilds of the source's")
