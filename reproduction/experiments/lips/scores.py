"""The outcomes on one corpus: as finished models, and scored. Only this reads the held-out labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from reproduction.datasets.lips import Corpus, Descriptors
from reproduction.experiments.lips.protocol import Method, Outcome
from reproduction.experiments.lips.registry import methods
from reproduction.report.cells import Cell, Difference, paired_test
from reproduction.report.tables import printed


@dataclass(frozen=True)
class Folds:
    """A file's outcomes by speaker and method. The budget's ``settings`` are only kept on record."""

    settings: dict[str, Any]
    outcomes: dict[str, dict[str, Outcome]]


def model_name(method: str, seed: int, speakers: Sequence[str], speaker: str) -> str:
    """One method, seed and held-out speaker. A speaker's own name need not be fit for a file."""
    return f"{method}-seed{seed}-fold{speakers.index(speaker) + 1}"


def split(speakers: Sequence[str], file: str, folds: Folds) -> dict[str, Folds]:
    """A file such as ``paper-seed0`` holds all the models of a track."""
    start, _, end = file.rpartition("-seed")
    seed, mark = int(end.partition("-")[0]), "".join(start.partition("+")[1:])
    return {
        model_name(method + mark, seed, speakers, speaker): replace(
            folds, outcomes={speaker: {method: outcome}}
        )
        for speaker, outcomes in folds.outcomes.items()
        for method, outcome in outcomes.items()
    }


@dataclass(frozen=True)
class Scores:
    """``outcomes`` are by method and then by held-out speaker. Every method has the same speakers."""

    corpus: Corpus
    clips: Descriptors
    outcomes: Mapping[str, Mapping[str, Outcome]]
    budget: str
    reading: str

    @property
    def methods(self) -> dict[str, Method]:
        return {name: method for name, method in methods().items() if name in self.outcomes}

    @property
    def speakers(self) -> list[str]:
        return list(next(iter(self.outcomes.values())))

    def _pairs(self, name: str) -> list[tuple[np.ndarray, np.ndarray]]:
        clips, outcomes = self.clips, self.outcomes[name]
        return [(clips.labels[clips.speakers == one], outcomes[one].predictions) for one in outcomes]

    def accuracies(self, name: str) -> list[float]:
        return [100 * float(np.mean(truth == predicted)) for truth, predicted in self._pairs(name)]

    def confusion(self, name: str) -> np.ndarray:
        """Clips by true class (rows) and predicted class (columns)."""
        truth, predicted = map(np.concatenate, zip(*self._pairs(name), strict=True))
        return confusion_matrix(truth, predicted, labels=range(len(self.corpus.classes)))

    def cell(self, name: str) -> Cell:
        """The mean over speakers, judged against Table 5 if the corpus is OuluVS."""
        method = self.methods[name]
        cell = Cell(name, method.title, "Accuracy (%)", method.track).mean_of(self.accuracies(name))
        if self.corpus.name != "ouluvs" or not method.printed_row:
            return cell
        cell = replace(cell, published=float(printed("sui2017", 5)[method.printed_row][1]))
        whole = self.corpus.published is None or len(cell.runs) == self.corpus.published[0]
        return cell.judged(lower_is_better=False, budget=self.budget, same_data=whole)

    @property
    def gains(self) -> dict[str, Difference]:
        """Each method's accuracy less that of its baseline, paired by speaker."""
        return {
            name: paired_test(self.accuracies(name), self.accuracies(method.baseline))
            for name, method in self.methods.items()
            if method.baseline and method.baseline in self.outcomes
        }
