"""LBP-TOP as a scikit-learn transformer."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import product
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from lbptop._batch import Settings, describe_into, empty_features
from lbptop._checks import ClipError, ClipWarning
from lbptop._sources import source_name


@dataclass(eq=False, repr=False)
class LBPTOP(TransformerMixin, BaseEstimator):
    """One descriptor for each clip. It learns nothing, so ``fit`` only checks the settings.

    Parameters
    ----------
    radius, blocks, segments, overlap, sampling, frames
        As in ``describe``.
    mouth : "auto", "detect" or "cropped"
        "auto" looks for a face in files, and takes arrays as cropped, as ``describe`` does.
    box, eyes, size, deinterlace, pattern
        As in ``read_clip``.
    n_jobs : int, optional
        Threads, each working on one clip. -1 uses every core.

    Examples
    --------
    >>> clips = [np.zeros((20, 60, 80), np.uint8), np.zeros((9, 40, 50), np.uint8)]
    >>> LBPTOP(segments=3).fit_transform(clips).shape
    (2, 5310)
    """

    radius: int | Sequence[int] = 3
    blocks: Sequence[int] = (2, 5)
    segments: int = 1
    _: KW_ONLY
    overlap: float = 0.0
    sampling: str = "bilinear"
    frames: int | None = None
    mouth: str = "auto"
    box: Sequence[int] | None = None
    eyes: ArrayLike | None = None
    size: Sequence[int] | None = None
    deinterlace: bool = False
    pattern: str | None = None
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings."""
        Settings.of(self)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        """(clips, values) from a sequence of anything that ``read_clip`` takes.

        A ``ClipError`` names every bad clip, one a line.
        """
        if isinstance(X, str | os.PathLike) or getattr(X, "ndim", 1) not in (1, 4, 5):
            raise ValueError("X must be a sequence of clips; put a single clip in a list.")
        sources = X if hasattr(X, "__len__") else list(X)
        settings = Settings.of(self)
        features = empty_features(len(sources), settings)
        outcomes = list(describe_into(features, sources, settings, self.n_jobs, lambda clip: clip.warnings))
        if errors := [str(outcome) for outcome in outcomes if isinstance(outcome, ClipError)]:
            raise ClipError("\n".join(errors))
        for row, (source, notes) in enumerate(zip(sources, outcomes, strict=True)):
            for note in notes:  # type: ignore[union-attr]
                warnings.warn(f"{source_name(source, f'clip {row}')}: {note}", ClipWarning, stacklevel=2)
        return features

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names such as ``segment0_row1_column4_xt_bin58``, in the order of the values."""
        *grid, _, bins = map(range, Settings.of(self).shape())
        parts = product(*grid, ("xy", "xt", "yt"), bins)
        return np.array(["segment{}_row{}_column{}_{}_bin{}".format(*part) for part in parts], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        tags.transformer_tags.preserves_dtype = []
        return tags
