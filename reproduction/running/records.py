"""Finished models as JSON files beside the tables. Unlike the store, they outlive a change of the code."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from reproduction.errors import UserError
from reproduction.files import write_text

FORMAT_VERSION = 1
T = TypeVar("T")


@dataclass(frozen=True)
class Record(Generic[T]):
    outcome: T
    commit: str | None
    seconds: float
    processor: str


@dataclass(frozen=True)
class Records(Generic[T]):
    """The records in ``folder``, for data with this ``checksum``. ``parse`` converts an outcome."""

    folder: Path
    checksum: str
    parse: Callable[[Any], T]

    def save(self, name: str, outcome: Mapping[str, Any], provenance: Mapping[str, Any]) -> Record[T]:
        head = {"format_version": FORMAT_VERSION, "data_checksum": self.checksum, "provenance": provenance}
        path = self.folder / f"{name}.json"
        write_text(path, json.dumps(head | {"outcome": outcome}, allow_nan=False) + "\n")
        return self._read(path)

    def load(self) -> dict[str, Record[T]]:
        return {path.stem: self._read(path) for path in sorted(self.folder.glob("[!.]*.json"))}

    def _read(self, path: Path) -> Record[T]:
        try:
            document = json.loads(path.read_bytes())
            if document["format_version"] > FORMAT_VERSION:
                raise ValueError(f"its format version is above {FORMAT_VERSION}")
            if document["data_checksum"] != self.checksum:
                raise ValueError("it was made on other data")
            made = document["provenance"]
            seconds, processor = float(made["time"]["task_seconds"]), str(made["hardware"]["processor"])
            return Record(self.parse(document["outcome"]), made["commit"], seconds, processor)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise UserError(f"Cannot keep {path}: {cause}. Move it away, or drop --keep.") from None
