"""Finished models: a JSON file for each, beside the tables. They are results, so they outlive the code."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from reproduction.files import reading_json, write_text
from reproduction.running.codec import as_json, decode
from reproduction.running.provenance import Provenance
from reproduction.running.runner import Runner

FORMAT_VERSION = 1
T = TypeVar("T")


@dataclass(frozen=True)
class Job(Generic[T]):
    """How to train one model. Its ``estimate`` is for one core, and workers cannot share the ``serial`` part.

    That part may prove so many seconds ``longer``, when a search has chosen the model's sizes.
    """

    name: str
    train: Callable[[Runner], T]
    estimate: float
    serial: float = 0.0
    longer: float = 0.0


@dataclass(frozen=True)
class Finished(Generic[T]):
    file: str
    outcome: T
    provenance: Provenance


class FinishedModels(Generic[T]):
    """The ``models`` of this run by name, and if ``keep``, all that ``folder`` holds.

    ``split`` names the models of a file, where it may hold several. A model's own file wins over such a one.
    """

    def __init__(
        self,
        folder: Path,
        checksums: Mapping[str, str],
        kind: type[T],
        keep: bool,
        split: Callable[[str, T], Mapping[str, T]] = lambda file, outcome: {file: outcome},
    ) -> None:
        self.folder, self.checksums, self._kind, self._split = folder, checksums, kind, split
        [self._checksum] = checksums.values()
        self.models: dict[str, Finished[T]] = {}
        for path in sorted(folder.glob("[!.]*.json")) if keep else ():
            self._read(path)

    def save(self, name: str, outcome: T, provenance: Provenance) -> None:
        head = {"format_version": FORMAT_VERSION, "data_checksum": self._checksum, "provenance": provenance}
        path = self.folder / f"{name}.json"
        write_text(path, json.dumps(as_json(head | {"outcome": outcome})) + "\n")
        self._read(path)

    def _read(self, path: Path) -> None:
        complaint = f"Cannot keep {path}: {{}}. Move it away, or drop --keep."
        with reading_json(path, FORMAT_VERSION, complaint) as document:
            if document["data_checksum"] != self._checksum:
                raise ValueError("it was made on other data")
            provenance = decode(Provenance, document["provenance"])
            for name, outcome in self._split(path.stem, decode(self._kind, document["outcome"])).items():
                if name not in self.models or self.models[name].file != name:
                    self.models[name] = Finished(path.stem, outcome, provenance)
