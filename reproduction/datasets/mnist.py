"""MNIST, and scikit-learn's embedded digits for a run with no download."""

import gzip
import hashlib
import zlib
from math import prod
from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.model_selection import train_test_split

from reproduction.datasets.sources import Source, locate
from reproduction.datasets.splits import Dataset, Split
from reproduction.errors import UserError

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
#: For each file: its shape, the SHA-256 of the published .gz, and the SHA-256 of what that unpacks to.
FILES = {
    "train-images-idx3-ubyte": (
        (60000, 28, 28),
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    ),
    "train-labels-idx1-ubyte": (
        (60000,),
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    ),
    "t10k-images-idx3-ubyte": (
        (10000, 28, 28),
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    ),
    "t10k-labels-idx1-ubyte": (
        (10000,),
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
    ),
}


def _read(name: str, data_dir: Path | None) -> np.ndarray:
    """One IDX file, packed or not, which must be the published one to the byte."""
    shape, packed_sha256, sha256 = FILES[name]
    source = Source("mnist", f"{name}.gz", MIRRORS, packed_sha256, (name, name.replace("-idx", ".idx")))
    path = locate(source, data_dir)
    header = 4 + 4 * len(shape)
    size = header + prod(shape)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            content = stream.read(size + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{path} is truncated or unreadable: {error}. {source.advice()}") from None
    if len(content) < size:
        cause = f"it holds {len(content):,} bytes, not {size:,}"
        raise UserError(f"{path} is truncated or another file: {cause}. {source.advice()}")
    if hashlib.sha256(content).hexdigest() != sha256:
        raise UserError(f"{path} is not MNIST's {name}: its checksum is wrong. {source.advice()}")
    return np.frombuffer(content, np.uint8, offset=header).reshape(shape[0], -1)


def _part(name: str, data_dir: Path | None) -> Split:
    images, labels = (_read(f"{name}-{kind}-ubyte", data_dir) for kind in ("images-idx3", "labels-idx1"))
    return Split(images / np.float32(255), labels[:, 0].astype(np.int64))


def load_mnist(data_dir: Path | None) -> Dataset:
    """The first 50,000 training images, the last 10,000, and the 10,000 test images."""
    return Dataset("mnist", *_part("train", data_dir).cut(50000), _part("t10k", data_dir))


def load_digits() -> Dataset:
    """1,797 images of 8×8 pixels, in a fixed stratified split of 1,197 / 300 / 300."""
    X, y = datasets.load_digits(return_X_y=True)
    everything = Split((X / 16).astype(np.float32), y)
    rest, test = train_test_split(np.arange(len(y)), test_size=300, stratify=y, random_state=0)
    train, valid = train_test_split(rest, test_size=300, stratify=y[rest], random_state=0)
    return Dataset("digits", *map(everything.take, (train, valid, test)))
