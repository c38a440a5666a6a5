"""How much the improved method trains: ranges from the data's shape, and epochs from a time limit.

Times here are planned, from a fixed model of one core. So a search does the same work on every machine.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, sqrt
from typing import Any

import numpy as np

from reproduction.search.rounds import ROUNDS
from reproduction.search.stacks import Space

MAX_UNITS, MIN_UNITS = 2048, 16
#: The time limit must pay for this many of the widest two-layer stacks.
WIDEST_CANDIDATES = 8
#: The settings of fine-tuning to try: σ as multiples of the inputs' spread, and then other rates.
NOISES, RATES, DROPOUT = (1.6, 0.8, 0.4, 0.0, 3.2), (0.01, 0.003, 0.03), 0.1
#: Adversarial training keeps this share of the best noise, and pushes each row by so many of its σ.
NOISE_KEPT, PUSH = 0.5, 3
#: A step with a push takes so many times as long.
PUSH_COST = 1.6
#: A stack is widened only as far as the time still pays for so many epochs of fine-tuning.
ENOUGH_EPOCHS = 32
#: The shares of the training time for pre-training, the trials of fine-tuning, and the last fine-tuning.
PRETRAINING_SHARE, TRIALS_SHARE, FINETUNING_SHARE = 0.3, 0.3, 0.4
#: A trial gets at least so many rows, even if the trials then outrun their share.
TRIALS, TRIAL_ROWS = len(NOISES) + len(RATES), 500


def batch_size(rows: int) -> int:
    return int(np.clip(rows // 32, 8, 128))


def finetuning_rate(rate: float, rows: int, epochs: int) -> float:
    """:data:`RATES` are for runs of up to 1,000 steps. A longer one needs a lower rate."""
    return float(f"{rate / sqrt(max(1, epochs * ceil(rows / batch_size(rows)) / 1000)):.2g}")


def pushed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The same fine-tuning with a push in place of some noise, and in about the same time."""
    noise = settings["input_noise"]
    return {
        **settings,
        "epochs": int(settings["epochs"] / PUSH_COST),
        "input_noise": NOISE_KEPT * noise,
        "push": float(f"{PUSH * noise:.2g}"),
    }


def pretraining_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    """``widths`` starts with the number of inputs."""
    batch = batch_size(rows)
    steps = (3e5 + a * b * (9.5 + 0.21 * batch) + 15 * batch * (a + b) for a, b in pairwise(widths))
    return epochs * ceil(rows / batch) * sum(steps) * 1e-9


def finetuning_seconds(widths: Sequence[int], rows: int, epochs: float) -> float:
    batch, weights = batch_size(rows), sum(a * b for a, b in pairwise(widths))
    return (
        epochs * ceil(rows / batch) * (3e5 + weights * (6 + 0.075 * batch) + 20 * batch * sum(widths)) * 1e-9
    )


def candidate_seconds(
    widths: Sequence[int], rows: int, rounds: int = len(ROUNDS), probed: bool = True
) -> float:
    """The first ``rounds`` of a candidate. A probe without labels counts as one with them."""
    epochs, probes = zip(*ROUNDS[:rounds], strict=True)
    probing = finetuning_seconds(widths, rows, sum(probes if probed else probes[-1:]))
    return pretraining_seconds(widths, rows, sum(epochs)) + probing


@dataclass(frozen=True)
class Effort:
    """The planned seconds of the search, and of the training that follows it."""

    search: float
    training: float
    depths: tuple[int, ...] = (1, 2, 3)

    def seconds(self, rows: int) -> float:
        """About the most that is planned for so many labelled training rows."""
        trial, last = (finetuning_seconds((500, 500), count, 1) for count in (min(rows, TRIAL_ROWS), rows))
        trials = max(TRIALS_SHARE, TRIALS * FINETUNING_SHARE * trial / last)
        return self.search + self.training * (PRETRAINING_SHARE + trials + FINETUNING_SHARE)


@dataclass(frozen=True)
class Plan:
    """An :class:`Effort` made concrete for some data. ``spread`` is the root mean variance of a column."""

    effort: Effort
    rows: int
    inputs: int
    spread: float

    @classmethod
    def of(cls, effort: Effort, X: np.ndarray) -> "Plan":
        spread = sqrt(X[:1000].var(axis=0, dtype=float).mean())
        return cls(effort, len(X), X.shape[1], max(float(f"{spread:.2g}"), 0.001))

    @property
    def search_rows(self) -> int:
        return min(self.rows, int(np.clip(15 * self.effort.search, 500, 20_000)))

    @property
    def candidates(self) -> int:
        """The most candidates. With few rows, more would only fit the noise of the validation rows."""
        return max(3, self.rows // 4)

    @property
    def pace(self) -> float:
        """Adam moves every weight alike, so a unit with many varying inputs needs a lower rate."""
        return min(1.0, 7 / (self.spread * sqrt(self.inputs)))

    @property
    def space(self) -> Space:
        units = int(np.clip(4 * self.inputs, 128, MAX_UNITS))
        share = self.effort.search / WIDEST_CANDIDATES
        while units > MIN_UNITS and candidate_seconds([self.inputs, units, units], self.search_rows) > share:
            units = max(MIN_UNITS, int(0.95 * units))
        noise, rate = (0.4 * self.spread, 12 * self.spread), (0.003 * self.pace, 0.2 * self.pace)
        return Space((max(8, units // 16), units), noise, rate, self.effort.depths)

    @property
    def probe(self) -> dict[str, float]:
        return {"learning_rate": 0.02 * self.pace, "input_noise": self.spread}

    def widened(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The chosen stack for all the rows, which support more units than the search's few."""
        widest, units = self.space.units[1], settings["hidden_units"]
        for factor in np.geomspace(sqrt(self.rows / self.search_rows), 1, 20):
            wider = settings | {"hidden_units": [max(n, min(widest, int(factor * n))) for n in units]}
            if self.finetuning(wider)["epochs"] >= ENOUGH_EPOCHS:
                return wider
        return settings

    def pretraining(self, settings: dict[str, Any], labelled: bool) -> dict[str, Any]:
        """The chosen stack on all the rows. The more steps it takes, the lower is its rate."""
        share = self.effort.training * (PRETRAINING_SHARE if labelled else 1)
        epoch = pretraining_seconds([self.inputs, *settings["hidden_units"]], self.rows, 1)
        epochs = int(np.clip(share / epoch, 1, 40))
        searched = ROUNDS[-1][0] * ceil(self.search_rows / batch_size(self.search_rows))
        longer = max(1, epochs * ceil(self.rows / batch_size(self.rows)) / searched)
        rate = float(f"{settings['learning_rate'] / longer**0.25:.3g}")
        return settings | {"learning_rate": rate, "epochs": epochs, "batch_size": batch_size(self.rows)}

    def finetuning(self, settings: dict[str, Any]) -> dict[str, Any]:
        """The epochs, and the settings to try with them. Trials get fewer rows rather than fewer epochs,
        since a short run would always favour little noise."""
        epoch = finetuning_seconds([self.inputs, *settings["hidden_units"]], self.rows, 1)
        epochs = int(np.clip(FINETUNING_SHARE * self.effort.training / epoch, 4, 100))
        affordable = TRIALS_SHARE * self.effort.training / (TRIALS * epochs * epoch) * self.rows
        return {
            "epochs": epochs,
            "trial_rows": min(self.rows, max(TRIAL_ROWS, int(affordable))),
            "noises": [float(f"{level * self.spread:.2g}") for level in NOISES],
            "rates": [float(f"{rate * self.pace:.2g}") for rate in RATES],
        }
