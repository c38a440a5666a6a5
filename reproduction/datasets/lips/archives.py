"""Unpacking a corpus's archives into the cache, once."""

import errno
import hashlib
import json
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import IO

from filelock import FileLock

from lbptop.tree import MAX_ENTRIES, relative, walk
from reproduction.errors import UserError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_BYTES = 100 * 2**30
LAYOUT_VERSION = 2
# RuntimeError is how zipfile refuses a password or an unknown compression.
DAMAGE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


def unpack(archives: Sequence[Path], cache: Path, member: str = "") -> Path:
    """A folder with those files of ``archives`` whose names have the pattern ``member``.

    It appears whole, and is made again if files go missing.
    """
    try:
        key = _key(
            [member, *((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in archives)]
        )
    except OSError as error:
        raise UserError(f"Cannot unpack {error.filename}: {error.strerror}.") from None
    folder = cache / "unpacked" / key
    scratch, receipt = folder.with_suffix(".partial"), folder / ".inventory"
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if receipt.is_file() and receipt.read_bytes() == _inventory(folder):
                return folder
            for stale in (folder, scratch):
                shutil.rmtree(stale, ignore_errors=True)
            scratch.mkdir()
            try:
                for number, archive in enumerate(archives, 1):
                    _extract(archive, scratch / f"{number}-{archive.name.partition('.')[0]}", member)
                (scratch / receipt.name).write_bytes(_inventory(scratch))
                return scratch.rename(folder)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise UserError(f"Cannot write to the cache in {cache}: {error.strerror}.") from None


def _key(facts: object) -> str:
    return hashlib.sha256(json.dumps([LAYOUT_VERSION, facts]).encode()).hexdigest()[:32]


def _inventory(folder: Path) -> bytes:
    return _key([(relative(path, folder), path.stat().st_size) for path in walk(folder).files]).encode()


def _extract(archive: Path, folder: Path, member: str) -> None:
    """Write the plain files alone: no links, owners or modes, and nothing outside ``folder``."""
    total = 0
    try:
        for count, (name, size, stream) in enumerate(_members(archive), 1):
            total += size
            if count > MAX_ENTRIES or total > MAX_BYTES:
                raise UserError(f"it holds over {MAX_ENTRIES:,} files or {MAX_BYTES / 2**30:.0f} GiB")
            # Windows' rules know both separators and drive letters, so they are the stricter ones.
            path = PureWindowsPath(name)
            if path.anchor or any(part == ".." or ":" in part[:2] for part in path.parts):
                raise UserError(f"{name} would land outside the folder")
            target = folder.joinpath(*path.parts)
            with stream:
                if re.search(member, name, re.IGNORECASE):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with target.open("wb") as copy:
                        shutil.copyfileobj(stream, copy)
    except (UserError, *DAMAGE) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise  # no fault of the archive
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else "it ends early"
        raise UserError(
            f"Cannot unpack {archive}: {cause}. Get it again, or unpack it yourself beside the archive."
        ) from None


def _members(archive: Path) -> Iterator[tuple[str, int, IO[bytes]]]:
    """Each file's name, size and contents."""
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            files = (entry for entry in zipped.infolist() if not entry.is_dir())
            yield from ((entry.filename, entry.file_size, zipped.open(entry)) for entry in files)
        return
    with tarfile.open(archive) as bundle:
        for member in bundle:
            if member.isfile() and (stream := bundle.extractfile(member)):
                yield member.name, member.size, stream
            elif not member.isdir():
                raise UserError(f"{member.name} is a link or a device")
        # The compression's checksum lies past the last member.
        while bundle.fileobj and bundle.fileobj.read(2**20):
            pass
