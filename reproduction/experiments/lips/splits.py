"""The three protocols: which clips are held out together, and which others may train for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reproduction.datasets.lips import Descriptors
from reproduction.errors import UserError
from reproduction.experiments.lips.protocol import Fold

PROTOCOLS = {
    "loso": "one speaker left out",
    "dependent": "speaker-dependent, with one repetition left out",
    "repetition": "all speakers, with one repetition left out",
}


@dataclass(frozen=True)
class Part:
    """What one finished model covers: some ``folds`` of the clips in ``rows``."""

    rows: np.ndarray
    folds: Sequence[Fold]

    @property
    def tested(self) -> np.ndarray:
        """The clips that the folds predict, in order."""
        return np.concatenate([self.rows[~fold.known] for fold in self.folds])


def _folds(groups: Sequence[str], labels: np.ndarray, others: str) -> dict[str, Fold]:
    """A fold for each group. One that cannot be trained is refused."""
    names = list(dict.fromkeys(groups))
    numbers, folds = np.array([names.index(name) for name in groups]), {}
    for at, name in enumerate(names):
        folds[name] = fold = Fold(numbers, np.where(numbers == at, -1, labels), at)
        train, validation = fold.training_rows()
        fitted, validated = set(fold.y[train[~validation]]), set(fold.y[train[validation]])
        if len(fitted) < 2 or not fitted & validated:
            raise UserError(f"Without {name}, the {others} have too few classes in common to train on.")
    return folds


def folds_of(clips: Descriptors) -> dict[str, Fold]:
    """A fold for each speaker."""
    return _folds(clips.speakers.tolist(), clips.labels, "speakers")


def repetitions(clips: Descriptors) -> list[int]:
    """Each clip's place, from 1, among its speaker's clips of that class.

    Skipped clips do not count, so the folds follow from what a finished model's checksum covers.
    """
    seen, places = Counter[tuple[str, int]](), []
    for utterance in zip(clips.speakers.tolist(), clips.labels.tolist(), strict=True):
        seen[utterance] += 1
        places.append(seen[utterance])
    return places


def parts_of(protocol: str, clips: Descriptors) -> dict[str, Part]:
    """By speaker, or under the protocol "repetition" by repetition."""
    everything, places = np.arange(len(clips.labels)), repetitions(clips)
    if protocol == "loso":
        return {name: Part(everything, [fold]) for name, fold in folds_of(clips).items()}

    def by_repetition(rows: np.ndarray, whose: str) -> dict[str, Fold]:
        groups = [f"repetition {places[row]}" for row in rows]
        if (count := len(set(groups))) < 3:
            raise UserError(
                f"The protocol {protocol} needs 3 repetitions of a class, and {whose} has {count}."
            )
        return _folds(groups, clips.labels[rows], f"repetitions of {whose}")

    if protocol == "repetition":
        return {
            name: Part(everything, [fold]) for name, fold in by_repetition(everything, "the corpus").items()
        }
    rows = {name: np.flatnonzero(clips.speakers == name) for name in dict.fromkeys(clips.speakers.tolist())}
    return {name: Part(some, list(by_repetition(some, name).values())) for name, some in rows.items()}
