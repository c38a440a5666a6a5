import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from reproduction.experiments.lips.kernels import held_out_loss, kernel_weights

GROUPS, Y = np.repeat(np.arange(5), 12), np.tile([0, 1, 2], 20)
TARGETS = np.eye(3)[Y]


def gram(X):
    X = X - X.mean(axis=0)
    return X @ X.T / np.mean(np.sum(X**2, axis=1))


def test_the_loss_is_that_of_ridge_regressions_that_each_lack_a_group():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 9)) + rng.normal(size=(5, 9))[GROUPS]
    scores = cross_val_predict(Ridge(alpha=1), X, TARGETS, groups=GROUPS, cv=LeaveOneGroupOut())
    expected = log_loss(Y, softmax(4 * scores, axis=1), normalize=False)
    for rows in (X, X - X.mean(axis=0)):  # the mean of all groups must not help
        assert held_out_loss(rows @ rows.T, 4, TARGETS, GROUPS)[0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_gradients_are_the_slopes(seed):
    kernel, direction = map(gram, np.random.default_rng(seed).normal(size=(2, 60, 9)))
    _, by_kernel, by_gain = held_out_loss(kernel, 4, TARGETS, GROUPS)
    up, down = (held_out_loss(kernel + h * direction, 4 + h, TARGETS, GROUPS)[0] for h in (1e-6, -1e-6))
    assert np.sum(by_kernel * direction) + by_gain == pytest.approx((up - down) / 2e-6, rel=1e-5)


def test_a_feature_group_that_tells_the_classes_only_within_a_speaker_gets_less_weight():
    rng = np.random.default_rng(0)
    shared, private = rng.normal(size=(3, 20))[Y], rng.normal(size=(5, 3, 20))[GROUPS, Y]
    grams = np.stack([gram(X + rng.normal(size=X.shape)) for X in (private, shared)]).astype("f")
    weights = kernel_weights(grams, np.array([[0], [1]]), Y, GROUPS)
    assert weights.sum() == pytest.approx(1)
    assert weights[1] > 2 * weights[0]
