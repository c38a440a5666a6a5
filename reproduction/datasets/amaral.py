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
MUSHROOMS_SHA256 = "f39a4eb628dc61a7d43760815b061c9e497aa728ce1ad8bde57a09ef6043b538"
MUSHROOMS_VALUES = "361a500f7e28cb21c50efe58cb97d6021484173d90ec1c82b5a73f847c215e85"
RECTANGLES = Source(
    "rectangles",
    "rectangles.zip",
    ("http://www.iro.umontreal.ca/~lisa/icml2007data/",),
    "72952122784584f7a1aab68f74d8a06047a972596575a3a5a68cf32cc39daf8d",
)
#: The largest of the LIBSVM files has under 2 MB.
MAX_LIBSVM_BYTES = 50_000_000


def _libsvm(
    source: Source, data_dir: Path | None, features: int, counts: list[int], values: str | None = None
) -> Split:
    """A LIBSVM file of binary features, checked by its rows in each class and, if known, its ``values``."""
    path = locate(source, data_dir)
    try:
        if path.stat().st_size > MAX_LIBSVM_BYTES:
            raise ValueError(f"it has more than {MAX_LIBSVM_BYTES:,} bytes")
        X, labels = load_svmlight_file(path, n_features=features, zero_based=False, dtype=np.float32)
        _, y, found = np.unique(labels, return_inverse=True, return_counts=True)
        split = Split(X.toarray(), y)
        if found.tolist() != counts:
            raise ValueError(f"its classes have {found.tolist()[:10]} rows, not {counts}")
        if not np.isin(X.data, (0, 1)).all():
            raise ValueError("it has values other than 0 and 1")
        if values is not None and digest(*split) != values:
            raise ValueError("its checksum is wrong")
    except (OSError, ValueError, OverflowError) as error:
        raise UserError(
            f"{path} is truncated or is not LIBSVM's {source.name}: {error}. Delete it. {source.advice()}"
        ) from None
    return split


def _shuffled(split: Split) -> Split:
    """The seed of the report's own shuffle is not known. RandomState's stream never changes."""
    return split.take(np.random.RandomState(0).permutation(len(split.y)))


def _adult(data_dir: Path | None) -> tuple[Split, ...]:
    known, test = (
        _libsvm(Source("adult", name, (f"{LIBSVM}binary/",)), data_dir, 123, counts)
        for name, counts in (("a5a", [4845, 1569]), ("a5a.t", [19875, 6272]))
    )
    known = _shuffled(known)
    return known.take(slice(5000)), known.take(slice(5000, None)), test


def _dna(data_dir: Path | None) -> tuple[Split, ...]:
    return tuple(
        _libsvm(Source("dna", f"dna.scale.{part}", (f"{LIBSVM}multiclass/",)), data_dir, 180, counts)
        for part, counts in (("tr", [331, 329, 740]), ("val", [133, 156, 311]), ("t", [303, 280, 603]))
    )


def _mnist_subset(data_dir: Path | None) -> tuple[Split, ...]:
    mnist = load_mnist(data_dir)
    return mnist.train.take(slice(5000)), mnist.valid.take(slice(1000)), mnist.test.take(slice(1000))


def _mushrooms(data_dir: Path | None) -> tuple[Split, ...]:
    source = Source("mushrooms", "mushrooms", (f"{LIBSVM}binary/",), MUSHROOMS_SHA256)
    rows = _shuffled(_libsvm(source, data_dir, 112, [3916, 4208], MUSHROOMS_VALUES))
    return rows.take(slice(2000)), rows.take(slice(2000, 2500)), rows.take(slice(2500, None))


def _rectangles_table(path: Path, part: str) -> np.ndarray:
    """The test table is 628 MB of text, so each is parsed once and kept."""

    def parse() -> np.ndarray:
        with zipfile.ZipFile(path) as archive:
            return np.loadtxt(archive.open(f"rectangles_{part}.amat"), dtype=np.float32).astype(np.uint8)

    return Store(cache_folder() / "rectangles").remembered(key_of(RECTANGLES.sha256, part), np.ndarray, parse)


def _rectangles(data_dir: Path | None) -> tuple[Split, ...]:
    path = locate(RECTANGLES, data_dir)
    if sha256(path) != RECTANGLES.sha256:
        raise UserError(f"{path} is truncated or another file: its checksum is wrong. {RECTANGLES.advice()}")
    known, test = (
        Split(table[:, :-1].astype(np.float32), table[:, -1].astype(np.int64))
        for table in (_rectangles_table(path, "train"), _rectangles_table(path, "test"))
    )
    return known.take(slice(1000)), known.take(slice(1000, None)), test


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
