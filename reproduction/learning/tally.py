"""The score of ``learn predict``, counted block by block, where the file has the true labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from reproduction.datasets.user import Schema, forms
from reproduction.datasets.user.cells import is_missing
from reproduction.datasets.user.labels import meaning
from reproduction.datasets.user.targets import quantities
from reproduction.datasets.user.wording import counted, listed, shown
from reproduction.errors import UserError

#: No more unknown labels than this are told apart.
MOST_UNKNOWN = 100


class ClassTally:
    """A label counts as the class that it spells, or else as the only one that it could mean."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes, self.rows, self.wrong, self.unknown = classes, 0, 0, Counter[str]()
        self._meaning = (lambda word: forms.truth(word) or word) if forms.are_booleans(classes) else meaning

    def _class_of(self, label: str) -> str | None:
        alike = [name for name in self.classes if self._meaning(name) == self._meaning(label)]
        return label if label in self.classes else alike[0] if len(alike) == 1 else None

    def add(self, labels: Sequence[str], guesses: np.ndarray) -> None:
        class_of = cache(self._class_of)
        for (label, guess), count in Counter(zip(labels, map(str, guesses.tolist()), strict=True)).items():
            if (truth := class_of(label)) is None and is_missing(label):
                continue
            self.rows, self.wrong = self.rows + count, self.wrong + count * (truth != guess)
            if truth is None:
                self.unknown[label if len(self.unknown) < MOST_UNKNOWN else "..."] += count

    def text(self) -> str | None:
        if not self.rows:
            return None
        names = listed([*map(shown, self.unknown)], 5)
        if self.unknown.total() == self.rows:
            return f"There is no score, as the model knows none of the file's labels: {names}."
        error = 100 * self.wrong / self.rows
        text = f"Error {error:.1f}%, accuracy {100 - error:.1f}%, on {counted(self.rows, 'labelled row')}."
        return text + f" Labels that the model never saw count as wrong: {names}." * bool(self.unknown)


@dataclass
class QuantityTally:
    """``sums`` are of 1, the true values less the ``first``, their squares, and the squared errors."""

    schema: Schema
    sums: np.ndarray = field(default_factory=lambda: np.zeros(4))
    first: float | None = None
    fault: str = ""

    def add(self, labels: Sequence[str], guesses: np.ndarray) -> None:
        try:
            truth = quantities(labels, self.schema, lambda at: "in the target")
        except UserError as error:
            self.fault = self.fault or f"There is no score, as {error}"
            return
        if (known := ~np.isnan(truth)).any():
            self.first = truth[known][0] if self.first is None else self.first
            moved, errors = truth[known] - self.first, truth[known] - guesses[known]
            self.sums += len(moved), moved.sum(), moved @ moved, errors @ errors

    def text(self) -> str | None:
        rows, total, squares, errors = self.sums
        if self.fault or not rows:
            return self.fault or None
        explained = f", R² {1 - errors / spread:.3f}," if (spread := squares - total**2 / rows) > 0 else ""
        return f"RMSE {np.sqrt(errors / rows):.6g}{explained} on {counted(int(rows), 'labelled row')}."
