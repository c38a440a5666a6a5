"""The five data sets of Amaral et al. 2013."""

import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.datasets import load_svmlight_file

from reproduction.datasets.mnist import load_mnist
from reproduction.datasets.sources import Source, locate
from reproduction.datasets.splits import Dataset, Split
from reproduction.errors import UserError
from reproduction.files import digest, sha256
from reproduction.running.store import Store, cache_folder, key_of

LIBSVM = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/"
BINARY, MULTICLASS = (f"{LIBSVM}binary/",), (f"{LIBSVM}multiclass/",)
MUSHROOMS_SHA256 = "f39a4eb628dc61a7d43760815b061c9e497aa728ce1ad8bde57a09ef6043b538"
MUSHROOMS_VALUES = "361a500f7e28cb21c50efe58cb97d6021484173d90ec1c82b5a73f847c215e85"
RECTANGLES_SHA256 = "72952122784584f7a1aab68f74d8a06047a972596575a3a5a68cf32cc39daf8d"
LISA = "http://www.iro.umontreal.ca/~lisa/icml2007data/"
RECTANGLES = Source("rectangles", "rectangles.zip", (LISA,), RECTANGLES_SHA256)
#: The largest of the LIBSVM files has under 2 MB.
MAX_LIBSVM_BYTES = 50_000_000


def _libsvm(source: Source, data_dir: Path | None, width: int, counts: list[int], values: str = "") -> Split:
    """A LIBSVM file of binary features, checked by its rows in each class and, if known, its ``values``."""
    path = locate(source, data_dir)
    try:
        if path.stat().st_size > MAX_LIBSVM_BYTES:
            raise ValueError(f"it has more than {MAX_LIBSVM_BYTES:,} bytes")
        X, labels = load_svmlight_file(path, n_features=width, zero_based=False, dtype=np.float32)
        _, y, found = np.unique(labels, return_inverse=True, return_counts=True)
        split = Split(X.toarray(), y)
        if found.tolist() != counts:
            raise ValueError(f"its classes have {found.tolist()[:10]} rows, not {counts}")
        if not np.isin(X.data, (0, 1)).all():
            raise ValueError("it has values other than 0 and 1")
        if values and digest(*split) != values:
            raise ValueError("its checksum is wrong")
    except (OSError, ValueError, OverflowError) as error:
        fault = f"{path} is truncated or is not LIBSVM's {source.name}: {error}."
        raise UserError(f"{fault} Delete it. {source.advice()}") from None
    return split


def _shuffled(split: Split) -> Split:
    """The seed of the report's own shuffle is not known. RandomState's stream never changes."""
    return split.take(np.random.RandomState(0).permutation(len(split.y)))


def _adult(data_dir: Path | None) -> tuple[Split, ...]:
    known = _libsvm(Source("adult", "a5a", BINARY), data_dir, 123, [4845, 1569])
    test = _libsvm(Source("adult", "a5a.t", BINARY), data_dir, 123, [19875, 6272])
    return *_shuffled(known).cut(5000), test


def _dna(data_dir: Path | None) -> tuple[Split, ...]:
    rows = {"tr": [331, 329, 740], "val": [133, 156, 311], "t": [303, 280, 603]}
    return tuple(_libsvm(Source("dna", f"dna.scale.{p}", MULTICLASS), data_dir, 180, rows[p]) for p in rows)


def _mnist_subset(data_dir: Path | None) -> tuple[Split, ...]:
    mnist = load_mnist(data_dir)
    return mnist.train.take(slice(5000)), mnist.valid.take(slice(1000)), mnist.test.take(slice(1000))


def _mushrooms(data_dir: Path | None) -> tuple[Split, ...]:
    source = Source("mushrooms", "mushrooms", BINARY, MUSHROOMS_SHA256)
    known, test = _shuffled(_libsvm(source, data_dir, 112, [3916, 4208], MUSHROOMS_VALUES)).cut(2500)
    return *known.cut(2000), test


def _rectangles_part(path: Path, part: str) -> Split:
    """The test table is 628 MB of text, so each is parsed once and kept."""

    def parse() -> np.ndarray:
        with zipfile.ZipFile(path) as archive:
            return np.loadtxt(archive.open(f"rectangles_{part}.amat"), dtype=np.float32).astype(np.uint8)

    rows = Store(cache_folder() / "rectangles").remembered(key_of(RECTANGLES.sha256, part), np.ndarray, parse)
    return Split(rows[:, :-1].astype(np.float32), rows[:, -1].astype(np.int64))


def _rectangles(data_dir: Path | None) -> tuple[Split, ...]:
    path = locate(RECTANGLES, data_dir)
    if sha256(path) != RECTANGLES.sha256:
        raise UserError(f"{path} is truncated or another file: its checksum is wrong. {RECTANGLES.advice()}")
    return *_rectangles_part(path, "train").cut(1000), _rectangles_part(path, "test")


LOADERS: dict[str, Callable[[Path | None], tuple[Split, ...]]] = {
    "adult": _adult,
    "dna": _dna,
    "mnist-subset": _mnist_subset,
    "mushrooms": _mushrooms,
    "rectangles": _rectangles,
}


def load(name: str, data_dir: Path | None) -> Dataset:
    """One of :data:`LOADERS`, split as in the report's Table 1."""
    return Dataset(name, *LOADERS[name](data_dir))
