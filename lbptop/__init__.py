"""Local binary patterns on three orthogonal planes: from a video of a speaker to one descriptor."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from lbptop._checks import ClipError as ClipError
    from lbptop._checks import ClipWarning as ClipWarning
    from lbptop._descriptor import codes as codes
    from lbptop._descriptor import describe as describe
    from lbptop._descriptor import frame_histograms as frame_histograms
    from lbptop._images import IMAGE_SUFFIXES as IMAGE_SUFFIXES
    from lbptop._reading import Mouth as Mouth
    from lbptop._reading import read_clip as read_clip
    from lbptop._reading import read_mouth as read_mouth
    from lbptop._sources import VIDEO_SUFFIXES as VIDEO_SUFFIXES
    from lbptop._transformer import LBPTOP as LBPTOP

# Loaded on first use, so that importing the package waits for none of Numba, OpenCV and scikit-learn.
_EXPORTS = {
    "_checks": ["ClipError", "ClipWarning"],
    "_descriptor": ["codes", "describe", "frame_histograms"],
    "_images": ["IMAGE_SUFFIXES"],
    "_reading": ["Mouth", "read_clip", "read_mouth"],
    "_sources": ["VIDEO_SUFFIXES"],
    "_transformer": ["LBPTOP"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_EXPORTS)
