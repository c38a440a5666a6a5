import zlib

import cv2
import numpy as np
import pytest
from scipy.io import savemat
from skimage.data import astronaut

from reproduction.datasets.lips import describe_corpus, find_corpus


class Writer:
    """Writes real files under one folder. Their pixels depend on their names."""

    def __init__(self, root):
        self.root = root

    def path(self, name):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def mouth(self, name, count=4):
        random = np.random.default_rng(zlib.crc32(name.encode()))
        return random.integers(0, 256, (count, 24, 32), np.uint8)

    def face(self, count=3):
        return [cv2.cvtColor(astronaut()[:288, 60:412], cv2.COLOR_RGB2GRAY)] * count

    def video(self, name, frames=None):
        frames = self.mouth(name) if frames is None else frames
        codec = cv2.VideoWriter_fourcc(*("mp4v" if name.lower().endswith(".mp4") else "MJPG"))
        writer = cv2.VideoWriter(str(self.path(name)), codec, 25, frames[0].shape[::-1])
        for frame in frames:
            writer.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
        writer.release()

    def images(self, pattern, frames=None):
        for number, frame in enumerate(self.mouth(pattern) if frames is None else frames, 1):
            path = self.path(pattern.format(number))
            path.write_bytes(cv2.imencode(path.suffix.lower(), frame)[1].tobytes())

    def mat(self, name, frames=None):
        frames = self.mouth(name) if frames is None else frames
        columns = np.stack([frame.T.ravel() for frame in frames], axis=1)
        size = np.array([[*frames.shape[1:], len(frames)]], float)
        savemat(self.path(name), {"vid": columns, "siz": size}, appendmat=False, format="4")

    def junk(self, *names):
        for name in names:
            self.path(name).write_bytes(b"not what its name says")

    def avletters(self, folder="avletters/Lips"):
        for speaker in ("Anya", "Bill", "Yi"):
            for letter in "AZ":
                name = f"{letter}1_{speaker}-lips.mat"
                self.mat(f"{folder}/{name}", self.mouth(name))


@pytest.fixture
def write(tmp_path):
    return Writer(tmp_path / "my dätä")


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def find(write, cache):
    return lambda name, below="": find_corpus(name, write.root / below, cache)


@pytest.fixture
def describe(cache):
    return lambda corpus, settings=None, **options: describe_corpus(corpus, settings or {}, cache, **options)
