"""Many clips to descriptors, on several threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray

from lbptop._checks import Pixels
from lbptop._descriptor import check_settings, describe
from lbptop._errors import ClipError, naming
from lbptop._reading import check_reading, mouth_clip
from lbptop._sources import Source, source_name

MAX_FEATURES = 2**32
Kept = TypeVar("Kept")


@dataclass(frozen=True)
class Settings:
    """The arguments of ``describe`` and of ``read_clip``. ``mouth`` may also be "auto"; see ``LBPTOP``."""

    radius: int | Sequence[int]
    blocks: Sequence[int]
    segments: int
    overlap: float
    sampling: str
    frames: int | None
    mouth: str
    box: Sequence[int] | None
    eyes: ArrayLike | None
    size: Sequence[int] | None
    deinterlace: bool
    pattern: str | None

    def check(self) -> int:
        """Refuse bad settings. Returns the length of a descriptor."""
        mouth = "detect" if self.mouth == "auto" else self.mouth
        check_reading(mouth, self.box, self.eyes, self.size, self.deinterlace, self.pattern)
        return check_settings(
            self.radius, self.blocks, self.segments, self.overlap, self.sampling, self.frames
        )

    def read(self, source: Source) -> Pixels:
        mouth = self.mouth
        if mouth == "auto":
            is_array = not source_name(source, unnamed="")
            mouth = "cropped" if is_array else "detect"
        return mouth_clip(source, mouth, self.box, self.eyes, self.size, self.deinterlace, self.pattern)

    def describe(self, clip: Pixels) -> NDArray[np.float32]:
        return describe(
            clip,
            self.radius,
            self.blocks,
            self.segments,
            overlap=self.overlap,
            sampling=self.sampling,
            frames=self.frames,
        )


def empty_features(clips: int, settings: Settings) -> NDArray[np.float32]:
    """Room for one descriptor a clip."""
    length = settings.check()
    if clips * length > MAX_FEATURES:
        raise ValueError(f"{clips:,} clips of {length:,} values pass the limit of {MAX_FEATURES:,} in all.")
    return np.empty((clips, length), np.float32)


def describe_into(
    features: NDArray[np.float32],
    sources: Sequence[Source],
    settings: Settings,
    jobs: int | None,
    keep: Callable[[Pixels], Kept],
) -> Iterator[Kept | ClipError]:
    """Fill a row for each source, and yield in order either ``keep(clip)`` or what is wrong with it.

    A thread holds one clip at a time, so memory does not grow with their number.
    """
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise ValueError(f"The number of jobs must be a whole number, or -1 for every core, not {jobs!r}.")

    def work(row: int, source: Source) -> Kept | ClipError:
        try:
            with naming(source_name(source, unnamed=f"clip {row}")):
                clip = settings.read(source)
                features[row] = settings.describe(clip)
        except ClipError as error:
            # A new one, because a traceback would keep the frames alive.
            return ClipError(*error.args)
        return keep(clip)

    parallel = Parallel(jobs, require="sharedmem", return_as="generator")
    return parallel(delayed(work)(row, source) for row, source in enumerate(sources))
