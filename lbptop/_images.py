"""The image files of a clip: which they are, their order, and their pixels."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fnmatch import fnmatchcase
from pathlib import Path

import cv2
import numpy as np

from lbptop._checks import ClipError, naming

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".pgm", ".ppm", ".webp")
FRACTION = r"(?<=[0-9])[.,]([0-9]+)(?![.,]?[0-9])"
MINUS = r"(?:(?<=^)|(?<=[_=])|(?<=\bt))-(?=[0-9])"
#: A name's words and numbers, in turn.
Key = tuple[str | Decimal, ...]


def read_image(path: Path) -> np.ndarray:
    """Grey or BGR, at the file's own depth."""
    with naming(f"frame {path.name}"), suppress(cv2.error):
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        if (frame := cv2.imdecode(np.frombuffer(path.read_bytes(), np.uint8), flags)) is not None:
            return frame
    raise ClipError(f"frame {path.name} is empty, damaged or not an image")


def frame_files(folder: Path, pattern: str | None, note: Callable[[str], object]) -> list[Path]:
    """The frames in a folder, ordered by the numbers in their names."""
    named = (path for path in folder.iterdir() if path.suffix.lower() in IMAGE_SUFFIXES)
    images = [path for path in named if not path.name.startswith(".") and not path.is_dir()]
    if pattern is not None:
        images = [path for path in images if fnmatchcase(path.name.casefold(), pattern.casefold())]
    if not images:
        wanted = " ".join(IMAGE_SUFFIXES) if pattern is None else pattern
        raise ClipError(f"the folder holds no frames ({wanted}); videos are given one by one")
    keys = _keys(images)
    images.sort(key=lambda path: (keys[path], path.name))
    frames = _main_sequence(images, keys) if pattern is None else images
    if pattern is None and len(frames) > 4 and len(keys[frames[0]]) > 1:
        steps = np.diff([float(keys[path][-2]) for path in frames])
        if np.mean(steps == 1) > 0.7 and (missing := int(steps[steps > 1].sum() - np.sum(steps > 1))):
            note(f"the frames' numbers skip {missing:,}, first after {frames[np.argmax(steps > 1)].name}")
    return frames


def _keys(images: list[Path]) -> dict[Path, Key]:
    """The names together show what a point and a dash mean.

    Decimals have one width, or else end in no 0; so 1.9 and 1.10 are counters. A dash in all is no minus.
    """
    stems = {path: path.stem.casefold() for path in images}
    fractions = [digits for stem in stems.values() for digits in re.findall(FRACTION, stem)[-1:]]
    counters = len(set(map(len, fractions))) > 1 and any(
        re.fullmatch(r"\d+0", digits) for digits in fractions
    )
    signed = sum(bool(re.search(MINUS, stem)) for stem in stems.values()) < len(stems)
    fraction = "" if counters else r"(?:[.,][0-9]+(?![.,]?[0-9]))?(?:e[-+][0-9]{2}(?![0-9]))?"
    number = re.compile(f"({f'(?:{MINUS})?' * signed}[0-9]+{fraction})")
    return {
        path: tuple(
            Decimal(part.replace(",", ".")) if at % 2 else part for at, part in enumerate(number.split(stem))
        )
        for path, stem in stems.items()
    }


def _main_sequence(images: list[Path], keys: dict[Path, Key]) -> list[Path]:
    """The names that differ only in their numbers: no covers, copies or depth maps."""
    sequences = defaultdict(list)
    for path in images:
        words = keys[path][::2]
        if len(words) > 1 and not path.name.casefold().startswith("depth"):
            sequences[words].append(path)
    if not sequences:
        return images
    frames = max(sequences.values(), key=len)
    others = [path for paths in sequences.values() if paths is not frames for path in paths]
    first = {keys[path]: path for path in reversed(frames)}
    twins = [path for path in frames if first[keys[path]] != path]
    if twins or len(others) >= len(frames):
        one, other = (first[keys[twins[0]]], twins[0]) if twins else (frames[0], others[0])
        cause = f"the folder holds more than one sequence of frames, such as {one.name} and {other.name}"
        raise ClipError(f"{cause}; choose one with a pattern")
    return frames
