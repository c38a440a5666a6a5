from itertools import product

import numpy as np
import pytest

from reproduction.models.linear import linear_denoiser


@pytest.mark.parametrize("q", [0.1, 0.5, 0.8])
def test_the_closed_form_is_least_squares_over_every_corruption(q):
    X = np.random.default_rng(0).random((12, 4))
    masks = np.array(list(product((0, 1), repeat=4)))
    weights = np.sqrt(np.where(masks, 1 - q, q).prod(axis=1)).repeat(len(X))[:, None]
    corrupted = np.vstack([np.c_[X * mask, np.ones(len(X))] for mask in masks])
    expected = np.linalg.lstsq(weights * corrupted, weights * np.tile(X, (len(masks), 1)))[0]
    np.testing.assert_allclose(np.vstack(linear_denoiser(X, q)), expected, atol=1e-4)


def test_with_no_noise_it_copies_even_beside_a_constant_input():
    X = np.c_[np.random.default_rng(0).random((30, 3)), np.zeros(30)]
    W, b = linear_denoiser(X, 0)
    np.testing.assert_allclose(X @ W + b, X, atol=1e-4)
