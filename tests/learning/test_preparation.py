import numpy as np
import pytest
from scipy import sparse

from reproduction.errors import UserError
from reproduction.learning.fitting import hold_out
from reproduction.models.scaling import Scaling


def test_scaling_by_hand():
    # Evenly spaced values, powers of ten, and a constant.
    X = np.column_stack([np.arange(9) * 5 - 20, 10.0 ** np.arange(9), np.full(9, 7)])
    new = np.array([[-15, 10, 7], [2.5, 55, 8], [-99, 1e30, 0], [np.nan] * 3])
    expected = [[1 / 8, 1 / 8, 0], [4.5 / 8, 1.5 / 8, 0], [0, 1, 0], [0.5, 0.5, 0]]
    np.testing.assert_allclose(Scaling.of(X)(new), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_scaling_keeps_the_order_whatever_the_units_or_the_storage(seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_cauchy((40, 6)) * (rng.random((40, 6)) < 0.6)
    scaled, moved = Scaling.of(X)(X), X * 10.0 ** rng.integers(-6, 6, 6) + 3
    assert (np.diff(np.take_along_axis(scaled, X.argsort(axis=0), 0), axis=0) >= 0).all()
    np.testing.assert_allclose([scaled.min(axis=0), scaled.max(axis=0)], [[0] * 6, [1] * 6], atol=1e-6)
    np.testing.assert_allclose(Scaling.of(moved)(moved), scaled, atol=1e-5)
    np.testing.assert_array_equal(Scaling.of(sparse.csr_array(X))(sparse.csr_array(X)), scaled)


def test_each_class_gives_a_like_share_and_keeps_a_row():
    y = np.repeat([0, 1, 2], [70, 29, 1])
    kept, held = hold_out(100, y, None, 1000, np.random.default_rng(0))
    assert sorted([*kept, *held]) == list(range(100))
    assert np.bincount(y[held], minlength=3).tolist() == [14, 6, 0]


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_no_class_is_lost(seed):
    rng = np.random.default_rng(seed)
    groups, y = rng.integers(8, size=60), np.r_[9, rng.integers(3, size=59)]
    kept, held = hold_out(60, y, groups, 1000, rng)
    assert len(held) and not set(groups[kept]) & set(groups[held])
    assert set(y[kept]) == set(y)


def test_groups_that_are_the_classes_are_refused():
    with pytest.raises(UserError, match="only one with some class"):
        hold_out(30, np.arange(30) % 3, np.arange(30) % 3, 10, np.random.default_rng(0))
