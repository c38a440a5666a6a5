"""Sui et al.'s claim that the mSDA trains 10 to 100 times faster than the SDA: the time to an equal error."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from reproduction.errors import DivergenceError
from reproduction.experiments.speed.protocol import Setup, first_layer
from reproduction.experiments.training import finetuned
from reproduction.models.autoencoder import StackedAutoencoder
from reproduction.models.backends import compile_step
from reproduction.models.graphs import descent, pretraining_loss
from reproduction.models.network import Network
from reproduction.models.objectives import Objective
from reproduction.models.rows import Rows
from reproduction.models.settings import Finetuning, Settings, Stack
from reproduction.models.training import Loop
from reproduction.report.cells import Cell
from reproduction.report.tables import Grid, Tables
from reproduction.report.verdicts import NOT_RUN, Verdict, evidence, word_for

KINDS, NOISES, RATES, BATCH = ("mdae", "dae"), (0.25, 0.5, 0.75), (0.05, 0.2), 20
FINETUNING = Finetuning(learning_rate=0.3, epochs=10, batch_size=100)
#: The goals lie this many points above the lowest error that both kinds reach.
MARGINS = (0.4, 0.2, 0.0)


@dataclass(frozen=True)
class Curve:
    """The pre-training time and the fine-tuned error after 1, 2, 4... epochs."""

    kind: str
    noise: float
    rate: float
    seconds: list[float]
    errors: list[float]


@dataclass(frozen=True)
class Goal:
    """The shortest time in which any setting of each kind reached an error."""

    error: float
    mdae: float
    dae: float


@dataclass(frozen=True)
class Race:
    goals: list[Goal]
    curves: list[Curve]
    no_pretraining: float

    def grid(self) -> Grid:
        rows = (
            [f"{g.error:.2f}%", f"{g.mdae:.1f}", f"{g.dae:.1f}", f"{g.dae / g.mdae:.2f}×"] for g in self.goals
        )
        control = [f"{self.no_pretraining:.2f}% (no pre-training)", "0", "0", "-"]
        return [["Validation error", "mDAE, s", "DAE, s", "Speed of the mDAE"], *rows, control]


def goals(curves: Sequence[Curve]) -> list[Goal]:
    points = [
        [p for c in curves if c.kind == kind for p in zip(c.seconds, c.errors, strict=True)] for kind in KINDS
    ]
    shared = max(min(error for _, error in some) for some in points)
    errors = (shared + margin for margin in MARGINS)
    return [
        Goal(goal, *(min(time for time, error in some if error <= goal) for some in points))
        for goal in errors
    ]


def _race(setup: Setup) -> Race:
    data, curves = setup.dataset().without_test(setup.sizes.race_rows), []
    start = first_layer(
        StackedAutoencoder(setup.sizes.race_units, epochs=0, random_state=setup.seed).fit(data.X)
    )

    def error(W: np.ndarray, b: np.ndarray) -> float:
        stack = StackedAutoencoder.holding(Network.of([W], [b])).set_params(backend=setup.backend)
        return 100 * min(finetuned(stack, data, Settings(Stack(), FINETUNING), setup.seed).validation_errors_)

    for noise, rate, kind in product(NOISES, RATES, KINDS):
        (order, draws), spent = np.random.default_rng(setup.seed).spawn(2), 0.0
        program = compile_step(setup.backend, descent, pretraining_loss, Objective(kind, "ce"), False)
        random = {"draws": (draws.random, data.X.shape[1])} if kind == "dae" else None
        loop = Loop(
            program,
            start,
            {"x": Rows(data.X)},
            {"noise": noise, "rate": rate, "tau": 1, "contraction": 0},
            BATCH,
            random,
        )
        curves.append(curve := Curve(kind, noise, rate, [], []))
        with suppress(DivergenceError):
            for epoch in range(1, setup.sizes.race_epochs + 1):
                started = time.perf_counter()
                loop.train_epoch(order, kind, "")
                spent += time.perf_counter() - started
                if epoch.bit_count() == 1:
                    curve.errors.append(error(*loop.snapshot(2)))
                    curve.seconds.append(spent)
    return Race(goals(curves), curves, error(*start[:2]))


def measure(setup: Setup) -> Race:
    return setup.alone(1, _race)


def speed(tables: Tables) -> Verdict:
    """The claim's source timed features for a linear SVM, before fine-tuning. This race times fine-tuned
    errors, with one seed, so it can neither confirm nor refute it."""
    if not (race := evidence(tables, "bench/race")):
        return NOT_RUN
    ratios = {f"to {goal.error:.2f}%": goal.mdae / goal.dae for goal in race.detail("goals", list[Goal])}
    text = (
        f"To reach the same error, the mDAE took {min(ratios.values()):.1f} to {max(ratios.values()):.1f} "
        f"times the DAE's time, with one layer, one seed and {race.details['sizes']['race_rows']:,} images."
    )
    points = {label: Cell(label, label, "", value=ratio, published=0.1) for label, ratio in ratios.items()}
    word, measure = word_for(False, False, race), "the mDAE's time as a multiple of the DAE's"
    return Verdict(
        word, text, [race.path], points, measure, "one layer and one seed; not timed as its source did"
    )
