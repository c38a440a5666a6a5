"""The outcomes on one corpus: as finished models, and scored. Only this reads the held-out labels."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

import numpy as np
from sklearn.metrics import confusion_matrix

from reproduction.datasets.lips import Corpus, Descriptors
from reproduction.experiments.lips.protocol import Outcome, Row
from reproduction.report.cells import Cell, Difference, paired_test
from reproduction.report.tables import printed


@dataclass(frozen=True)
class Folds:
    """A file's outcomes by speaker and method. The budget's ``settings`` are only kept on record."""

    settings: dict[str, Any]
    outcomes: dict[str, dict[str, Outcome]]


def model_name(method: str, seed: int, speakers: Sequence[str], speaker: str) -> str:
    """One method, seed and part. A speaker's own name need not be fit for a file."""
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


def published(method: Row, corpus: str, protocol: str) -> float | None:
    """The method's figure on this corpus under this protocol, if a paper prints one."""
    if corpus == "ouluvs" and method.printed_row and protocol == method.printed_protocol:
        return float(printed("sui2017", 5)[method.printed_row][1])
    path = files("paper_tables") / str(method.elsewhere) / f"{corpus}.csv"
    rows = csv.reader(path.read_text("utf-8").splitlines() if path.is_file() else ())
    return next((float(figure) for name, figure in rows if name == protocol), None)


@dataclass(frozen=True)
class Scores:
    """``outcomes`` are by method and then by part. Their predictions, joined, are of the ``tested`` clips."""

    corpus: Corpus
    clips: Descriptors
    methods: Mapping[str, Row]
    outcomes: Mapping[str, Mapping[str, Outcome]]
    tested: np.ndarray
    protocol: str
    budget: str
    reading: str

    @property
    def rows(self) -> np.ndarray:
        return np.sort(self.tested)

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys(self.clips.speakers[self.rows].tolist()))

    def predictions(self, name: str) -> np.ndarray:
        """For the ``rows``."""
        joined = [outcome.predictions for outcome in self.outcomes[name].values()]
        return np.concatenate(joined)[np.argsort(self.tested)]

    def accuracies(self, name: str) -> list[float]:
        right, speakers = (
            self.predictions(name) == self.clips.labels[self.rows],
            self.clips.speakers[self.rows],
        )
        return [100 * float(right[speakers == one].mean()) for one in self.speakers]

    def confusion(self, name: str) -> np.ndarray:
        """Clips by true class (rows) and predicted class (columns)."""
        classes = range(len(self.corpus.classes))
        return confusion_matrix(self.clips.labels[self.rows], self.predictions(name), labels=classes)

    def cell(self, name: str) -> Cell:
        """The mean over speakers, judged against any published figure."""
        method = self.methods[name]
        figure = published(method, self.corpus.name, self.protocol)
        cell = Cell(name, method.title, "Accuracy (%)", method.track, published=figure)
        whole = self.corpus.published is None or len(self.speakers) == self.corpus.published[0]
        return cell.mean_of(self.accuracies(name)).judged(
            lower_is_better=False, budget=self.budget, same_data=whole
        )

    @property
    def gains(self) -> dict[str, Difference]:
        """Each method's accuracy less that of its baseline, paired by speaker."""
        return {
            name: paired_test(self.accuracies(name), self.accuracies(method.baseline))
            for name, method in self.methods.items()
            if method.baseline and method.baseline in self.outcomes
        }
