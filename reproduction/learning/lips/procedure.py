"""How a lip reader is chosen and trained, for the tables, ``lipread`` and ``LipReader`` alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge

from reproduction.errors import DivergenceError
from reproduction.learning.lips.reader import PIXELS, Reader, log_softmax, network_logits
from reproduction.models.lips.training import BATCH, Convolution, train
from reproduction.running.runner import Runner, Task
from reproduction.running.timing import READER_STEP
from reproduction.search.space import rounded
from reproduction.search.swarm import Standing, fly
from reproduction.search.ties import first_best

#: The ridge penalty as a share of a row's mean squared length, and the factor from its scores to logits.
PENALTY, GAIN = 0.5, 10
#: The linear classifier's shares to choose from. The first holds where there is no search.
SHARES = (0.5, 0.25, 0.75, 0.0, 1.0)
#: Each further set of widths costs a compilation.
WIDTHS = ((12, 24, 32, 64), Convolution.widths, (24, 48, 64, 128))
#: The steps of one network and of one candidate, and the most epochs, which a few clips would pass.
STEPS, TRIAL_STEPS, MOST_EPOCHS = 2000, 800, 150
#: The seconds of a time limit that buy one step. They leave room for the widest networks, and for slow cores.
STEP_ALLOWANCE = 0.055
#: Of at least so many candidates, the last is the swarm's best with this share of its epochs for denoising.
PRETRAINING_FROM, PRETRAINING = 6, 0.25


@dataclass(frozen=True, kw_only=True)
class Effort:
    networks: int = 1
    steps: int = STEPS
    candidates: int = 0
    trial_steps: int = TRIAL_STEPS

    @classmethod
    def within(cls, seconds: float) -> "Effort":
        """One whole network comes first. A search gets two fifths of the time, if that is four trials."""
        steps = seconds / STEP_ALLOWANCE
        candidates = min(30, int(0.4 * steps / TRIAL_STEPS)) * (0.4 * steps >= 4 * TRIAL_STEPS)
        steps -= candidates * TRIAL_STEPS
        return cls(
            networks=int(np.clip(steps / STEPS, 1, 10)), steps=min(STEPS, ceil(steps)), candidates=candidates
        )

    @property
    def search_seconds(self) -> float:
        return READER_STEP * self.candidates * self.trial_steps

    @property
    def training_seconds(self) -> float:
        return READER_STEP * self.networks * self.steps


class Space:
    """The widths, the rate, the dropout and the augmentation, each from 0 to 1. The middle is the default."""

    dimensions, start = 4, np.full(4, 0.5)

    def coordinates(self, positions: np.ndarray) -> np.ndarray:
        return positions

    def choice(self, position: np.ndarray) -> Convolution:
        wide, rate, dropout, augmentation = (np.round(4 * position) / 2 - 1).tolist()
        return Convolution(
            widths=WIDTHS[1 + round(0.9 * wide)],
            learning_rate=rounded(Convolution.learning_rate * 4**rate),
            dropout=rounded(Convolution.dropout * (1 + dropout)),
            augmentation=rounded(Convolution.augmentation * 2**augmentation),
        )


@dataclass(frozen=True)
class Chosen:
    """``losses`` are the swarm's log losses on the validation clips, in the order tried.

    ``pretrained_loss`` is that of its best candidate with pre-training, if that was tried.
    """

    settings: Convolution = field(default_factory=Convolution)
    share: float = SHARES[0]
    losses: Sequence[float] = ()
    pretrained_loss: float | None = None


@dataclass(frozen=True)
class Clips:
    """Some ``rows`` of all the clips, with their classes. So all tasks can share one array."""

    rows: np.ndarray
    y: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, picked: np.ndarray | slice = slice(None)) -> "Clips":
        return cls(np.arange(len(y))[picked], y[picked])


def network(
    X: np.ndarray, known: Clips, classes: int, settings: Convolution, steps: int, seed: int, backend: str
) -> list[np.ndarray]:
    epochs = int(np.clip(round(steps / ceil(len(known.y) / BATCH)), 1, MOST_EPOCHS))
    return train(X[known.rows, :PIXELS], known.y, classes, settings, epochs, seed, backend)


def trial(X: np.ndarray, held: np.ndarray, *training: Any) -> np.ndarray:
    """The logits of the ``held`` rows, by the ``network`` of these arguments."""
    return network_logits([network(X, *training)], X[held])


def linear(X: np.ndarray, known: Clips, classes: int) -> Reader:
    """Ridge regression on LBP-TOP, as a reader that has no network yet."""
    X = X[known.rows, PIXELS:].astype(float)
    ridge = Ridge(PENALTY * X.var(axis=0).sum() + 1e-9).fit(X, GAIN * np.eye(classes)[known.y])
    return Reader([], ridge.coef_.T.astype(np.float32), ridge.intercept_.astype(np.float32), 1.0)


def _loss(logits: np.ndarray, y: np.ndarray) -> float:
    return -float(log_softmax(logits)[np.arange(len(y)), y].mean())


def search(
    runner: Runner, X: np.ndarray, known: Clips, held: Clips, classes: int, effort: Effort, seed: int
) -> Chosen:
    """The swarm starts at the default. The best network then settles the linear classifier's share."""
    if not effort.candidates:
        return Chosen()
    pretrains, tried = effort.candidates >= PRETRAINING_FROM, list[tuple[float, Convolution, np.ndarray]]()

    def loss_of(settings: Convolution) -> float:
        call = partial(
            trial, X, held.rows, known, classes, settings, effort.trial_steps, seed, runner.backend
        )
        [result] = runner.attempt([Task(call, READER_STEP * effort.trial_steps)])
        logits = np.zeros((len(held.y), classes)) if isinstance(result, DivergenceError) else result
        tried.append((_loss(logits, held.y), settings, logits))
        return tried[-1][0]

    def evaluate(position: np.ndarray, generation: int) -> Standing | None:
        done = len(tried) == effort.candidates - pretrains
        return None if done else Standing((1, loss_of(Space().choice(position))))

    fly(evaluate, Space(), np.random.default_rng(seed))
    losses, best = [loss for loss, _, _ in tried], partial(first_best, tried, lambda one: one[0])
    pretrained = loss_of(replace(best()[1], pretraining=PRETRAINING)) if pretrains else None
    _, settings, logits = best()
    other = runner.call(partial(linear, X, known, classes)).linear_logits(X[held.rows])
    share = first_best(SHARES, lambda share: _loss((1 - share) * logits + share * other, held.y))
    return Chosen(settings, share, losses, pretrained)


def trained(
    runner: Runner, X: np.ndarray, known: Clips, classes: int, chosen: Chosen, effort: Effort, seed: int
) -> Reader:
    seeds = np.random.SeedSequence(seed).generate_state(effort.networks).tolist()
    call = partial(network, X, known, classes, chosen.settings, effort.steps)
    networks = runner.run(
        Task(partial(call, one, runner.backend), READER_STEP * effort.steps) for one in seeds
    )
    return replace(runner.call(partial(linear, X, known, classes)), networks=networks, share=chosen.share)
