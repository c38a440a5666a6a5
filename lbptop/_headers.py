"""What a video's container says and OpenCV does not pass on: its true length, and a mirror tag."""

import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lbptop._checks import ClipError

#: Matroska's own duration covers the sound too. Most writers add that of each track as a tag.
TRACK_DURATION = re.compile(rb"DURATION(?:\x44\x7a.{4,5})?\x44\x87.{1,8}?(\d\d):(\d\d):(\d\d\.\d+)", re.S)
#: Those tags count from 0, and the first cluster may start later.
FIRST_TIME = re.compile(rb"\x1f\x43\xb6\x75.{1,14}?\xe7([\x81-\x88])(.{8})", re.S)


class Header(NamedTuple):
    """``seconds`` is the length of the picture alone. ``matrix`` is (a, b, c, d) of MP4's display matrix.

    The ``container`` "stream" shows no cut: it states no length of the picture, or ends as it should.
    """

    container: str = ""
    seconds: float | None = None
    matrix: tuple[int, ...] = (1, 0, 0, 1)


def read_header(path: Path) -> Header:
    length = path.stat().st_size
    with path.open("rb") as stream:
        head = stream.read(1 << 16)
        if head.startswith(b"RIFF"):
            # A file written to a pipe states no length.
            if length < (stated := int.from_bytes(head[4:8], "little")) < 2**32 - 1:
                raise ClipError(f"the file is cut short: it has {length:,} of its {stated + 8:,} bytes")
            return Header("avi")
        if head.startswith(b"\x1a\x45\xdf\xa3"):
            tags = (3600 * int(h) + 60 * int(m) + float(s) for h, m, s in TRACK_DURATION.findall(head))
            start = (
                int.from_bytes(found[2][: found[1][0] & 15]) / 1000
                if (found := FIRST_TIME.search(head))
                else 0
            )
            return Header("matroska", min((end - start * (start > 0.1) for end in tags), default=None))
        if head.startswith(b"\0\0\1") or b"GG" in (head[0:189:188], head[4:197:192]):
            return Header("stream")
        if head.startswith(b"FLV") and _ends_in_a_tag(stream, length):
            return Header("stream")
        try:
            return _movie(stream, length)
        except (struct.error, ZeroDivisionError):
            return Header()


def _ends_in_a_tag(stream: BinaryIO, length: int) -> bool:
    """A whole FLV file ends in the size of its last tag."""
    stream.seek(max(0, length - 4))
    stream.seek(max(0, length - 4 - int.from_bytes(stream.read(4))))
    return stream.read(1) in (b"\x08", b"\x09", b"\x12")


def _boxes(stream: BinaryIO, start: int, end: int, wanted: bytes) -> Iterator[tuple[int, int]]:
    """Where the contents of each such box of an MP4 or MOV file start and end."""
    while start + 8 <= end:
        stream.seek(start)
        size, name, long_size = struct.unpack(">I4sQ", stream.read(16).ljust(16, b"\0"))
        size, skip = (long_size, 16) if size == 1 else (size, 8)
        if size < skip:
            return
        if name == wanted:
            yield start + skip, min(start + size, end)
        start += size


def _fields(stream: BinaryIO, box: tuple[int, int], name: bytes, short: str, long: str) -> tuple[int, ...]:
    start, _ = next(_boxes(stream, *box, name), box)
    stream.seek(start)
    content = stream.read(100)
    return struct.unpack_from(long if content[:1] == b"\1" else short, content)


def _movie(stream: BinaryIO, length: int) -> Header:
    for movie in _boxes(stream, 0, length, b"moov"):
        [ticks] = _fields(stream, movie, b"mvhd", ">12xI", ">20xI")
        for track in _boxes(stream, *movie, b"trak"):
            duration, *matrix, width = _fields(
                stream, track, b"tkhd", ">20xI16x2i4x2i16xI", ">28xQ16x2i4x2i16xI"
            )
            if width:  # a track of sound has none
                in_pieces = any(_boxes(stream, *movie, b"mvex"))
                return Header("mp4", None if in_pieces else duration / ticks, tuple(matrix))
    return Header()
