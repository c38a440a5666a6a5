"""AVLetters (Matthews, Cootes, Bangham, Cox and Harvey 2002): mouth clips in MATLAB files."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

import numpy as np
from scipy.io import loadmat, whosmat

from lbptop import ClipError
from reproduction.datasets.lips.layout import GET_IT, Layout, Recording, Scan

SUFFIX = ".mat"
NAME = re.compile(r"([a-z])(\d+)_(\w+)-lips\.mat", re.IGNORECASE | re.ASCII)
VARIABLES = ("vid", "siz")
MAX_VALUES = 50_000_000


def scan(files: Sequence[Path], top: Path) -> Scan:
    found = Scan()
    for path in files:
        if name := NAME.fullmatch(path.name):
            letter, repeat, speaker = name[1].upper(), str(int(name[2])), name[3].capitalize()
            found.recordings.append(Recording(speaker, letter, repeat, path, "cropped"))
    return found


def read_mat(path: Path) -> np.ndarray:
    """The clip as (frames, height, width). ``vid`` holds it column by column, and ``siz`` is its shape."""
    try:
        with path.open("rb") as stream:
            values = sum(math.prod(map(int, shape)) for _, shape, _ in whosmat(stream))
            contents = loadmat(stream, variable_names=VARIABLES) if values <= MAX_VALUES else None
    except NotImplementedError:
        raise ClipError("it is a MATLAB 7.3 file, which is HDF5; save it again with -v7") from None
    except Exception:  # SciPy raises errors of a dozen kinds on a damaged file.
        raise ClipError("it is damaged, or not a MATLAB file of version 4 to 7") from None
    if contents is None:
        raise ClipError(f"it declares over {MAX_VALUES:,} values")
    if missing := [name for name in VARIABLES if name not in contents]:
        raise ClipError(f"it has no variable {missing[0]!r}")
    pixels, shape = np.asarray(contents["vid"]), np.ravel(contents["siz"])
    if shape.dtype.kind not in "iuf" or len(shape) != 3 or not all((shape >= 1) & (shape == shape.round())):
        raise ClipError("'siz' is not a height, a width and a number of frames")
    if math.prod(shape.tolist()) != pixels.size:
        raise ClipError(f"'vid' has {pixels.size:,} values, which does not fit 'siz' = {shape.tolist()}")
    return pixels.reshape(shape.astype(int), order="F").transpose(2, 0, 1)


LAYOUT = Layout(
    title="AVLetters",
    scan=scan,
    example="Lips/A1_Anya-lips.mat",
    advice=GET_IT.format("http://www.ee.surrey.ac.uk/Projects/LILiR/datasets/avletters1/index.html"),
    classes=tuple(ascii_uppercase),
    archive=r"av[ _-]?letters(?![ _-]?2(?!\d))",
    published=(10, 26, 780),
)
