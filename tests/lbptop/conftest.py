from itertools import product

import cv2
import numpy as np
import pytest
from skimage import data


@pytest.fixture
def noise():
    """A seeded random clip; few ``levels`` make many ties."""

    def make(shape=(9, 20, 24), seed=0, levels=256):
        return np.random.default_rng(seed).integers(levels, size=shape, dtype=np.uint8)

    return make


@pytest.fixture(scope="session")
def bin_of_code():
    """The bin of each code, as the documentation gives it."""
    bins = np.full(256, 58)
    bins[0], bins[255] = 0, 57
    for ones, turn in product(range(1, 8), range(8)):
        run = 2**ones - 1
        bins[(run >> turn | run << (8 - turn)) & 255] = 1 + 8 * (ones - 1) + turn
    return bins


@pytest.fixture
def write_video(tmp_path):
    """Write grey or RGB frames; the default codec is lossless."""

    def write(name, frames, codec="FFV1"):
        scratch = tmp_path / f"scratch.{name.rsplit('.')[-1].lower()}"
        writer = cv2.VideoWriter(str(scratch), cv2.VideoWriter.fourcc(*codec), 25, frames[0].shape[1::-1])
        assert writer.isOpened()
        for frame in frames:
            writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if frame.ndim == 2 else cv2.COLOR_RGB2BGR))
        writer.release()
        return scratch.rename(tmp_path / name)

    return write


@pytest.fixture
def write_frames(tmp_path):
    """Write {file name: frame} into a folder."""

    def write(frames, name="frames"):
        folder = tmp_path / name
        folder.mkdir(exist_ok=True)
        for file, frame in frames.items():
            suffix = (folder / file).suffix.lower()
            lossless = [cv2.IMWRITE_TIFF_COMPRESSION, 1] * (suffix == ".tif")
            (folder / file).write_bytes(cv2.imencode(suffix, frame, lossless)[1].tobytes())
        return folder

    return write


@pytest.fixture(scope="session")
def portrait():
    """A face, 240 high and 300 wide, no brighter than 170, with a white dot on the lips at (150, 145).

    The eyes are at (130, 101) and (173, 103).
    """
    grey = cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2GRAY)[:240, 73:373]
    return cv2.circle((grey * (2 / 3)).astype(np.uint8), (150, 145), 3, 255, -1)
