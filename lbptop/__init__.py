"""Local binary patterns on three orthogonal planes: from a video of a speaker to one descriptor."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lbptop._errors import ClipError
from lbptop._suffixes import IMAGE_SUFFIXES, VIDEO_SUFFIXES

if TYPE_CHECKING:
    from lbptop._descriptor import codes, describe, frame_histograms
    from lbptop._reading import read_clip
    from lbptop._transformer import LBPTOP

__all__ = [
    "IMAGE_SUFFIXES",
    "LBPTOP",
    "VIDEO_SUFFIXES",
    "ClipError",
    "codes",
    "describe",
    "frame_histograms",
    "read_clip",
]

# Loaded on first use, so that importing the package waits for none of Numba, OpenCV and scikit-learn.
_HOMES = {
    "LBPTOP": "_transformer",
    "codes": "_descriptor",
    "describe": "_descriptor",
    "frame_histograms": "_descriptor",
    "read_clip": "_reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
