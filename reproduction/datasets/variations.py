"""Two of Larochelle et al.'s variations of MNIST, rebuilt by their recipe. They are not the makers' files."""

import numpy as np

from reproduction.datasets.splits import Dataset, Split

#: Each name, and whether uniform noise lies behind the digits.
VARIATIONS = {"basic": False, "bg-rand": True}


def rebuilt(name: str, digits: Dataset) -> Dataset:
    """From MNIST: 10,000 training, 2,000 validation and 50,000 test rows. A smaller set has such shares."""
    X, y = map(np.concatenate, zip(digits.train, digits.valid, digits.test, strict=True))
    if VARIATIONS[name]:
        X = np.maximum(X, np.random.RandomState(0).random_sample(X.shape).astype(np.float32))
    train, rest = Split(X, y).cut(len(y) // 7)
    valid, rest = rest.cut(len(y) // 35)
    return Dataset(f"{name}, rebuilt from {digits.name}", train, valid, rest.take(slice(5 * len(train.y))))
