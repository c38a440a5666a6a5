"""How much the improved method trains: ranges from the data's shape, and epochs from a time limit.

Times here are estimates from the model of time, so a search does the same work on every machine.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, sqrt
from typing import Self

import numpy as np

from reproduction.models.settings import Finetuning, Stack
from reproduction.running import timing
from reproduction.search.fitness import PROBE_EPOCHS, STAGE_EPOCHS, STAGES
from reproduction.search.space import MSDA, Choice, Cube, rounded

MAX_UNITS, MIN_UNITS = 2048, 16
#: The time limit must pay for this many of the widest two-layer stacks.
WIDEST_CANDIDATES = 8
#: The settings of fine-tuning to try: σ as multiples of the inputs' spread, and then other rates.
NOISES, RATES, DROPOUT = (1.6, 0.8, 0.4, 0.0, 3.2), (0.01, 0.003, 0.03), 0.1
#: Adversarial training keeps this share of the best noise, moves each row by so many of its σ, and takes so
#: many times as long a step.
NOISE_KEPT, ADVERSARIAL_DISTANCE, ADVERSARIAL_COST = 0.5, 3, 1.6
#: A stack is widened only as far as the time still pays for so many epochs of fine-tuning.
ENOUGH_EPOCHS = 32
#: The shares of the training time for pre-training, the trials of fine-tuning, and the last fine-tuning.
PRETRAINING_SHARE, TRIALS_SHARE, FINETUNING_SHARE = 0.3, 0.3, 0.4
#: A trial gets at least so many rows, even if the trials then outrun their share.
TRIALS, TRIAL_ROWS = len(NOISES) + len(RATES), 500


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 32, 8, 128))


def pretraining_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    return timing.pretraining_seconds(widths, rows, epochs, batch_size(rows), "adam")


def finetuning_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    return timing.finetuning_seconds(widths, rows, epochs, batch_size(rows), "adam")


def for_rows(settings: Finetuning, rows: int) -> Finetuning:
    """:data:`RATES` are for runs of up to 1,000 steps. A longer one needs a lower rate."""
    longer = max(1, settings.epochs * ceil(rows / batch_size(rows)) / 1000)
    rate = rounded(settings.learning_rate / sqrt(longer), 2)
    return replace(settings, learning_rate=rate, batch_size=batch_size(rows))


def adversarial(settings: Finetuning) -> Finetuning:
    """The same fine-tuning with adversarial steps in place of some noise, and in about the same time."""
    noise, epochs = settings.input_noise or 0, int(settings.epochs / ADVERSARIAL_COST)
    push = rounded(ADVERSARIAL_DISTANCE * noise, 2)
    return replace(settings, epochs=epochs, input_noise=NOISE_KEPT * noise, push=push)


@dataclass(frozen=True, kw_only=True)
class TimeAllowance:
    """The estimated seconds for the search, among these ``depths``, and for the training that follows it."""

    search: float
    training: float
    depths: tuple[int, ...] = (1, 2, 3)

    def seconds(self, rows: int) -> float:
        """About the most that is spent on so many labelled training rows."""
        trial, last = (finetuning_seconds((500, 500), count, 1) for count in (min(rows, TRIAL_ROWS), rows))
        trials = max(TRIALS_SHARE, TRIALS * FINETUNING_SHARE * trial / last)
        return self.search + self.training * (PRETRAINING_SHARE + trials + FINETUNING_SHARE)


@dataclass(frozen=True)
class Plan:
    """An allowance made concrete for some data. ``spread`` is the root mean variance of a column."""

    allowance: TimeAllowance
    rows: int
    inputs: int
    spread: float

    @classmethod
    def of(cls, allowance: TimeAllowance, X: np.ndarray) -> Self:
        spread = sqrt(X[:1000].var(axis=0, dtype=float).mean())
        return cls(allowance, len(X), X.shape[1], max(rounded(spread, 2), 0.001))

    @property
    def search_rows(self) -> int:
        return min(self.rows, int(np.clip(15 * self.allowance.search, 500, 20_000)))

    @property
    def candidates(self) -> int:
        """The most candidates. With few rows, more would only fit the noise of the validation rows."""
        return max(3, self.rows // 4)

    @property
    def pace(self) -> float:
        """Adam moves every weight alike, so a unit with many varying inputs needs a lower rate."""
        return min(1.0, 7 / (self.spread * sqrt(self.inputs)))

    @property
    def cube(self) -> Cube:
        units = int(np.clip(4 * self.inputs, 128, MAX_UNITS))
        while units > MIN_UNITS and self.cost([units, units]) > self.allowance.search / WIDEST_CANDIDATES:
            units = max(MIN_UNITS, int(0.95 * units))
        noise, rate = (0.4 * self.spread, 12 * self.spread), (0.003 * self.pace, 0.2 * self.pace)
        return Cube((max(8, units // 16), units), noise, rate, self.allowance.depths)

    @property
    def probe(self) -> Finetuning:
        batch = batch_size(self.search_rows)
        return Finetuning(epochs=1, learning_rate=0.02 * self.pace, input_noise=self.spread, batch_size=batch)

    def stack(self, choice: Choice) -> Stack:
        """A candidate, as the search trains it."""
        return replace(choice.stack(MSDA), epochs=sum(STAGE_EPOCHS), batch_size=batch_size(self.search_rows))

    def cost(self, units: Sequence[int], stages: int = STAGES, probed: bool = True) -> float:
        """The seconds of a candidate's first ``stages``. A probe without labels counts as one with them."""
        widths, probes = [self.inputs, *units], PROBE_EPOCHS[:stages]
        probing = finetuning_seconds(widths, self.search_rows, sum(probes if probed else probes[-1:]))
        return pretraining_seconds(widths, self.search_rows, sum(STAGE_EPOCHS[:stages])) + probing

    def widened(self, choice: Choice) -> Choice:
        """The chosen stack for all the rows, which support more units than the search's few."""
        widest = self.cube.units[1]
        for factor in np.geomspace(sqrt(self.rows / self.search_rows), 1, 20):
            units = tuple(max(n, min(widest, int(factor * n))) for n in choice.hidden_units)
            if self.finetuning(units)[0] >= ENOUGH_EPOCHS:
                return replace(choice, hidden_units=units)
        return choice

    def pretraining(self, choice: Choice, labelled: bool) -> Stack:
        """The chosen stack on all the rows. The more steps it takes, the lower is its rate."""
        share = self.allowance.training * (PRETRAINING_SHARE if labelled else 1)
        epoch = pretraining_seconds([self.inputs, *choice.hidden_units], self.rows, 1)
        epochs, batch = int(np.clip(share / epoch, 1, 40)), batch_size(self.rows)
        searched = STAGE_EPOCHS[-1] * ceil(self.search_rows / batch_size(self.search_rows))
        rate = rounded(choice.learning_rate / max(1, epochs * ceil(self.rows / batch) / searched) ** 0.25)
        return replace(choice.stack(MSDA), learning_rate=rate, epochs=epochs, batch_size=batch)

    def finetuning(self, units: Sequence[int]) -> tuple[int, int]:
        """The epochs, and the rows of a trial. A short trial would always favour little noise."""
        epoch = finetuning_seconds([self.inputs, *units], self.rows, 1)
        epochs = int(np.clip(FINETUNING_SHARE * self.allowance.training / epoch, 4, 100))
        affordable = TRIALS_SHARE * self.allowance.training / (TRIALS * epochs * epoch) * self.rows
        return epochs, min(self.rows, max(TRIAL_ROWS, int(affordable)))
