"""Finding a data file: under ``--data-dir`` if one is given, and otherwise by a cached download."""

import sys
from dataclasses import dataclass
from pathlib import Path

import pooch

from reproduction.errors import UserError
from reproduction.running.store import cache_folder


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


def _download(source: Source) -> Path:
    folder = cache_folder() / source.folder
    downloader = pooch.HTTPDownloader(timeout=30, progressbar=sys.stderr.isatty())
    for address in (mirror + source.name for mirror in source.mirrors):
        try:
            return Path(pooch.retrieve(address, source.sha256, source.name, folder, downloader=downloader))
        except ValueError:
            cause = "its checksum is wrong"
        except OSError as error:
            cause = error.strerror or type(error).__name__
    raise UserError(f"Could not download {source.name} to {folder} ({cause}). {source.advice()}")
