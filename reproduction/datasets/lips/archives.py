"""Unpacking a corpus's archives into the cache, once."""

import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext as writing
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import FileLock

from reproduction.datasets.lips.tree import MAX_ENTRIES, is_stray, relative, walk
from reproduction.errors import UserError
from reproduction.files import write_text
from reproduction.running.store import key_of

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_BYTES = 100 * 2**30
# RuntimeError is how zipfile refuses a password or an unknown compression.
DAMAGE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)

Member = tuple[str, int, IO[bytes]]


def unpack(archives: Sequence[Path], cache: Path) -> Path:
    """A folder with the contents of ``archives``. It appears whole, and is made again if files go missing."""
    folder = cache / "unpacked" / key_of([_stamp(archive) for archive in archives])
    scratch, receipt = folder.with_suffix(".partial"), folder / ".inventory"
    with writing(cache):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if receipt.is_file() and receipt.read_bytes() == _inventory(folder).encode():
                return folder
            for stale in (folder, scratch):
                shutil.rmtree(stale, ignore_errors=True)
            try:
                for number, archive in enumerate(archives, 1):
                    _extract(archive, scratch / str(number))
                write_text(scratch / receipt.name, _inventory(scratch))
                scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return folder


def _stamp(archive: Path) -> tuple[str, int, int]:
    try:
        status = archive.stat()
    except OSError as error:
        raise UserError(f"Cannot unpack {archive}: {error.strerror}.") from None
    return archive.name, status.st_size, status.st_mtime_ns


def _inventory(folder: Path) -> str:
    return key_of([(relative(path, folder), path.stat().st_size) for path in walk(folder).files])


def _extract(archive: Path, folder: Path) -> None:
    """Write the plain files alone: no links, owners or modes, and nothing outside ``folder``."""
    members = _zip_members(archive) if archive.suffix.lower() == ".zip" else _tar_members(archive)
    total = 0
    try:
        for count, (name, size, stream) in enumerate(members, 1):
            total += size
            if count > MAX_ENTRIES or total > MAX_BYTES:
                raise UserError(f"it holds over {MAX_ENTRIES:,} files or {MAX_BYTES / 2**30:.0f} GiB")
            # Windows' rules know both separators and drive letters, so they are the stricter ones.
            path = PureWindowsPath(name)
            if path.anchor or any(part == ".." or ":" in part[:2] for part in path.parts):
                raise UserError(f"{name} would land outside the folder")
            if not any(map(is_stray, path.parts)):
                target = folder.joinpath(*path.parts)
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
    except (UserError, *DAMAGE) as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        raise UserError(
            f"Cannot unpack {archive}: {cause}. Get it again, or unpack it yourself beside the archive."
        ) from None


def _zip_members(archive: Path) -> Iterator[Member]:
    with zipfile.ZipFile(archive) as bundle:
        for member in bundle.infolist():
            if not member.is_dir():
                with bundle.open(member) as stream:
                    yield member.filename, member.file_size, stream


def _tar_members(archive: Path) -> Iterator[Member]:
    with tarfile.open(archive) as bundle:
        for member in bundle:
            if member.isfile() and (stream := bundle.extractfile(member)):
                yield member.name, member.size, stream
            elif not member.isdir():
                raise UserError(f"{member.name} is a link or a device")
        # The compression's checksum lies past the last member.
        while bundle.fileobj and bundle.fileobj.read(2**20):
            pass
