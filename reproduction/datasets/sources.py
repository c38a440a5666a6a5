"""Finding a data file: under ``--data-dir`` if one is given, and otherwise by a cached download."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from reproduction.errors import UserError
from reproduction.files import writing
from reproduction.running.store import cache_folder

RETRIES = 2


@dataclass(frozen=True)
class Source:
    """A published file. ``aliases`` are the names it has once unpacked."""

    folder: str
    name: str
    mirrors: tuple[str, ...]
    sha256: str | None = None
    aliases: tuple[str, ...] = ()

    def advice(self) -> str:
        address = self.mirrors[0] + self.name
        return f"Get it from {address}, put it in DIR/{self.folder}/ and pass --data-dir DIR."


def locate(source: Source, data_dir: Path | None) -> Path:
    """The path of ``source``. With a ``data_dir``, nothing is ever downloaded."""
    if data_dir is None:
        return _download(source)
    if not data_dir.is_dir():
        raise UserError(f"--data-dir {data_dir} is not a folder.")
    names = [name.lower() for name in (source.name, *source.aliases)]
    for pattern in ("*", "*/*", "*/raw/*"):
        for path in sorted(data_dir.glob(pattern)):
            # Fashion-MNIST, for one, has MNIST's file names: another data set's folder is not searched.
            ours = pattern == "*" or path.relative_to(data_dir).parts[0].lower() in (source.folder, "raw")
            if ours and path.name.lower() in names and path.is_file():
                return path
    absent = f"{source.name} is neither in {data_dir} nor in {data_dir / source.folder}."
    raise UserError(f"{absent} {source.advice()} Without --data-dir it is downloaded.")


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code} {error.response.reason}"
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection ended before the file did"
    if "does not match the known hash" in str(error):  # pooch has no class for it
        return "its checksum is wrong"
    return f"{type(error).__name__}: {str(error)[-160:]}"


def _download(source: Source) -> Path:
    folder, causes = cache_folder() / source.folder, []
    downloader = pooch.HTTPDownloader(timeout=30, progressbar=sys.stderr.isatty())
    for mirror in source.mirrors:
        files = pooch.Pooch(folder, mirror, {source.name: source.sha256}, retry_if_failed=RETRIES)
        with writing(folder / source.name):
            try:
                return Path(files.fetch(source.name, downloader=downloader))
            except (ValueError, requests.RequestException) as error:
                causes.append(f"{mirror} ({_cause(error)})")
    tried = f"in {1 + RETRIES} tries from {' or '.join(causes)}"
    raise UserError(f"Could not download {source.name} {tried}. {source.advice()}")
