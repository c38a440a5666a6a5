"""The finished folds of one corpus: a record for a track that ran whole, or one for each speaker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reproduction.running.records import Record, Records


@dataclass(frozen=True)
class Folds:
    """Of one track: for each held-out speaker and method, the predictions and the choices."""

    settings: dict[str, Any]
    outcomes: dict[str, dict[str, Any]]


class FinishedFolds:
    """The folds of this run, and if ``keep``, those that ``folder`` holds for the same seed."""

    def __init__(self, folder: Path, checksum: str, speakers: Sequence[str], seed: int, keep: bool) -> None:
        self.speakers, self._seed = speakers, seed
        self._store = Records(folder, checksum, lambda folds: Folds(**folds))
        self._records = self._store.load() if keep else {}

    def _name(self, track: str, speaker: str | None = None) -> str:
        # A speaker's own name is the user's text, and need not be fit for a file.
        fold = "" if speaker is None else f"-fold{self.speakers.index(speaker) + 1}"
        return f"{track}-seed{self._seed}{fold}"

    def records(self, track: str) -> dict[str, Record[Folds]]:
        whole = self._name(track)
        names = [whole] if whole in self._records else [self._name(track, one) for one in self.speakers]
        return {name: self._records[name] for name in names if name in self._records}

    def outcomes(self, track: str) -> dict[str, dict[str, Any]]:
        parts = (record.outcome.outcomes for record in self.records(track).values())
        return {speaker: fold for part in parts for speaker, fold in part.items()}

    def lacking(self, track: str) -> list[str]:
        done = self.outcomes(track)
        return [speaker for speaker in self.speakers if speaker not in done]

    def save(
        self, track: str, folds: Folds, seconds: float, provenance: Callable[[float], Mapping[str, Any]]
    ) -> None:
        """Single folds get equal shares of the ``seconds`` that they took together."""
        parts = {self._name(track, speaker): {speaker: fold} for speaker, fold in folds.outcomes.items()}
        if len(parts) == len(self.speakers):
            parts = {self._name(track): folds.outcomes}
        for name, outcomes in parts.items():
            outcome = {"settings": folds.settings, "outcomes": outcomes}
            self._records[name] = self._store.save(name, outcome, provenance(seconds / len(parts)))
