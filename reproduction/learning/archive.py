"""What the model files share: an NPZ archive of plain arrays with one JSON header. Nothing is unpickled."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from reproduction.errors import UserError
from reproduction.files import atomic

#: Twice what the widest network over the most columns takes.
MAX_BYTES = 2_000_000_000


@dataclass(frozen=True)
class Format:
    """A file's ``name`` for itself, its present ``version``, and the ``command`` that writes it."""

    name: str
    version: int
    command: str

    def save(self, path: Path | str, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        text = json.dumps({"format": self.name, "format_version": self.version, **header})
        with atomic(Path(path)) as scratch, scratch.open("wb") as file:
            np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)  # type: ignore[arg-type]

    @contextmanager
    def opened(self, path: Path | str) -> Iterator[tuple[dict[str, Any], Any]]:
        """The header and the arrays, of this or an earlier version. What the block finds amiss is damage."""
        try:
            with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
                if (size := sum(member.file_size for member in ZipFile(file).infolist())) > MAX_BYTES:
                    raise ValueError(f"it unpacks to {size:,} bytes, and the limit is {MAX_BYTES:,}")
                header = json.loads(bytes(archive["header"])) if "header" in archive else None
                if not isinstance(header, dict) or header.get("format") != self.name:
                    raise ValueError("it has no model's header")
                if (version := header["format_version"]) > self.version:
                    advice = f"this program reads up to {self.version}. Upgrade it."
                    raise UserError(f"{path} has format version {version}, and {advice}")
                yield header, archive
        except UserError:
            raise
        except OSError as error:
            raise UserError(f"Cannot read the model {path}: {error.strerror or error}.") from None
        except (ValueError, LookupError, TypeError, EOFError, RuntimeError, BadZipFile, zlib.error) as error:
            fault = f"is damaged, or is not a model that `{self.command}` wrote"
            raise UserError(f"{path} {fault}: {error}.") from None


def numbers(archive: Any, name: str, *shape: int) -> np.ndarray:
    array = np.asarray(archive[name])
    if array.dtype.kind != "f" or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"{name} is not {' × '.join(map(str, shape))} finite numbers")
    return array
