"""The linear marginalised denoising auto-encoder (mLDAE) of Chen et al. 2012, which has a closed form."""

import numpy as np
from scipy import linalg

#: Keeps the system solvable when an input is constant.
RIDGE = 1e-5


def linear_denoiser(X: np.ndarray, q: float) -> tuple[np.ndarray, np.ndarray]:
    """The W and b for which x̃W + b is nearest to x in squared error, on average over all corruptions x̃.

    A corruption zeroes each input with probability ``q``. ``X`` is (samples, inputs), and W is square.
    """
    rows = np.hstack([X, np.ones((len(X), 1))])
    scatter, kept = rows.T @ rows, np.append(np.full(X.shape[1], 1 - q), 1)
    both_kept = np.outer(kept, kept)
    np.fill_diagonal(both_kept, kept)
    expected_gram, expected_products = scatter * both_kept, kept[:, None] * scatter[:, :-1]
    solution = linalg.solve(expected_gram + RIDGE * np.eye(len(kept)), expected_products, assume_a="pos")
    return solution[:-1], solution[-1]


def linear_features(X: np.ndarray, W: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The inputs beside their squashed reconstruction, as in that paper."""
    return np.hstack([X, np.tanh(X @ W + b)])
