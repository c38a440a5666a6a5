"""What a method is given for one fold, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

import numpy as np

from reproduction.learning.lips.procedure import Chosen
from reproduction.models.settings import Ladders, Settings
from reproduction.running.runner import Runner
from reproduction.running.timing import kernel_seconds

#: One training speaker in this many chooses a network's depth, rate and epochs.
SPEAKERS_PER_VALIDATOR = 5


@dataclass(frozen=True, kw_only=True)
class Descriptor:
    """Settings of ``describe_corpus``. The defaults are the paper's mean over the clip."""

    radius: int | tuple[int, ...] = 3
    blocks: tuple[int, int] = (2, 5)
    segments: int = 1
    frames: int | None = None
    overlap: float | None = None
    sampling: str | None = None
    normalisations: tuple[str, ...] | None = None


#: Any other descriptor: a top-level function from a clip's grey frames to a fixed number of values.
Measure = Callable[[np.ndarray], np.ndarray]
#: Gives the features of a fold's clips, one row each. Given those of the whole corpus, it picks the rows.
Describe = Callable[[Descriptor | Measure | np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Fold:
    """Each clip's speaker and label, by number. The labels of the ``held_out`` speaker are all −1.

    Where a repetition is left out, each clip's repetition stands in for its speaker.
    """

    speakers: np.ndarray
    y: np.ndarray
    held_out: int

    @property
    def known(self) -> np.ndarray:
        """Which clips are for training."""
        return self.speakers != self.held_out

    def training_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The training rows in a fixed shuffled order, and which of them are for validation."""
        train = np.random.default_rng(0).permutation(np.flatnonzero(self.known))
        count = self.speakers.max() + 1
        validators = self.held_out + 1 + np.arange(max(1, round((count - 1) / SPEAKERS_PER_VALIDATOR)))
        return train, np.isin(self.speakers[train], validators % count)


@dataclass(frozen=True)
class Outcome:
    """A class for each clip of the held-out speaker, and whichever of these choices the method makes.

    Only the stored models of a :class:`Retired` method have ``descriptors`` and ``shares``.
    """

    predictions: np.ndarray
    descriptors: str | None = None
    shares: dict[str, dict[str, float]] | None = None
    C: float | None = None
    finetuning_rate: float | None = None
    best_epoch: int | None = None
    refitted: bool | None = None
    validation_error: float | None = None
    settings: Settings | Ladders | None = None
    rejected: int | None = None
    chosen: Chosen | None = None


class Learner(Protocol):
    """``budget`` is a name, such as "quick". The ``features`` are made once, for all the folds."""

    def settings(self, budget: str) -> object: ...

    def features(self, describe: Describe, budget: str) -> Any: ...

    def train(self, runner: Runner, features: Any, fold: Fold, budget: str, seed: int) -> Outcome: ...

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        """The seconds of one fold, from the shape of the default descriptor's features."""


@dataclass(frozen=True)
class Method:
    """It is tested against its ``baseline``, and judged against a ``printed_row`` of Table 5, from 1.

    That row's figure used the ``printed_protocol``. ``elsewhere`` is a folder of ``paper_tables`` with its
    figures on other corpora.
    """

    title: str
    track: str
    learner: Learner
    baseline: str | None = None
    printed_row: int | None = None
    printed_protocol: str = "loso"
    elsewhere: str | None = None


@dataclass(frozen=True)
class Retired:
    """A method that cannot be trained. Its stored models still give a row, as a :class:`Method`'s do."""

    title: str
    baseline: str | None = None
    printed_row: int | None = None
    track: str = "improved"
    printed_protocol: str = "loso"
    elsewhere: str | None = None


Row = Method | Retired


@dataclass(frozen=True)
class OneTask:
    """A learner whose fold is one call of ``function(X, fold, options)``, with the budget's ``options``.

    With ``roots``, ``X`` holds the square roots of the histograms, whose products are Hellinger affinities.
    ``seconds`` estimates a fold from the number of clips, and the options.
    """

    function: Callable[[np.ndarray, Fold, Any], Outcome]
    descriptor: Descriptor | Measure
    options: Mapping[str, object] = field(default_factory=dict)
    roots: bool = True
    seconds: Callable[[int, Any], float] = lambda clips, options: kernel_seconds(clips)

    def settings(self, budget: str) -> object:
        return {
            "descriptor": getattr(self.descriptor, "__name__", self.descriptor),
            "options": self.options.get(budget),
        }

    def features(self, describe: Describe, budget: str) -> np.ndarray:
        return np.sqrt(describe(self.descriptor)) if self.roots else describe(self.descriptor)

    def train(self, runner: Runner, features: np.ndarray, fold: Fold, budget: str, seed: int) -> Outcome:
        call = partial(self.function, features, fold, self.options.get(budget))
        return runner.call(call, self.estimate(features.shape, budget))

    def estimate(self, shape: tuple[int, ...], budget: str) -> float:
        return self.seconds(shape[0], self.options.get(budget))
