"""Many clips to descriptors, on several threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from math import prod
from numbers import Integral
from typing import Self, TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from lbptop._checks import ClipError, naming
from lbptop._descriptor import Describing
from lbptop._reading import Mouth, Reading
from lbptop._sources import Source, source_name

MAX_FEATURES = 2**32
Features = NDArray[np.float32]
Kept = TypeVar("Kept")
Keep = Callable[[Mouth], Kept]


@dataclass(frozen=True)
class Settings(Reading, Describing):
    """The settings of ``describe`` and of ``read_clip``. ``mouth`` may also be "auto"; see ``LBPTOP``."""

    @classmethod
    def of(cls, holder: object) -> Self:
        """The attributes of ``holder`` that are settings, checked."""
        settings = cls(**{field.name: getattr(holder, field.name) for field in fields(cls)})
        settings.with_auto_as("detect").check_reading()
        settings.shape()
        return settings

    def with_auto_as(self, mouth: str) -> Self:
        return replace(self, mouth=mouth) if self.mouth == "auto" else self


def empty_features(clips: int, settings: Settings) -> Features:
    """Room for one descriptor a clip."""
    length = prod(settings.shape())
    if clips * length > MAX_FEATURES:
        raise ValueError(f"{clips:,} clips of {length:,} values pass the limit of {MAX_FEATURES:,} in all.")
    return np.empty((clips, length), np.float32)


def describe_into(
    out: Features, sources: Sequence[Source], settings: Settings, jobs: int | None, keep: Keep[Kept]
) -> Iterator[Kept | ClipError]:
    """Fill a row for each source, and yield in order either ``keep(clip)`` or what is wrong with it.

    A thread holds one clip at a time, so memory does not grow with their number.
    """
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise ValueError(f"The number of jobs must be a whole number, or -1 for every core, not {jobs!r}.")

    def work(row: int, source: Source) -> Kept | ClipError:
        path = source_name(source, unnamed="")
        try:
            with naming(source_name(source, unnamed=f"clip {row}")):
                clip = settings.with_auto_as("detect" if path else "cropped").read(source)
                out[row] = settings.histograms(clip.pixels).reshape(-1)
        except ClipError as error:
            # A new one, because a traceback would keep the frames alive.
            return ClipError(*error.args)
        return keep(clip)

    parallel = Parallel(jobs, require="sharedmem", return_as="generator")
    return parallel(delayed(work)(row, source) for row, source in enumerate(sources))
