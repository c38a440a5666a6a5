import numpy as np
import pytest

from reproduction.search.algorithm1 import algorithm1, make_toolbox
from reproduction.search.space import Choice, Ranges


class Script:
    """Stands in for a generator: starting values from a list, and always r1 = 0.25 and r2 = 0.5."""

    def __init__(self, starts):
        self.starts, self.calls = iter(starts), 0

    def uniform(self, low, high):
        return np.array([next(self.starts)])

    def random(self, size):
        self.calls += 1
        return np.full(size, 0.25 if self.calls % 2 else 0.5)


def squares(positions):
    return [float(((position - 4) ** 2).sum()) for position in positions]


def test_a_trajectory_worked_out_by_hand():
    # The loss is (x − 4)², the range 0 to 10, so |v| ≤ 2, and v ← v + (p − x)/2 + (g − x).
    #
    # t  particle  x     loss   p     g    v before the clamp      v
    # 1  A         9.5   30.25  9.5   9.5  1 + 0 + 0 = 1           1      g is not yet B's better start
    # 1  B         3     1      3     3    5 + 0 + 0 = 5           2      clamped from above
    # 2  A         10.5  42.25  9.5   3    1 − 0.5 − 7.5 = −7      −2     clamped from below; x is not
    # 2  B         5     1      3     3    2 − 1 − 2 = −1          −1     a tie replaces no best
    # 3  A         8.5   20.25  8.5   3    −2 + 0 − 5.5 = −7.5     −2
    # 3  B         4     0      4     4    −1 + 0 + 0 = −1         −1
    # 4  A         6.5   6.25
    # 4  B         3     1
    toolbox = make_toolbox(squares, np.zeros(1), np.full(1, 10.0), Script([9.5, 1.0, 3.0, 5.0]))
    best, logbook = algorithm1(toolbox, particles=2, generations=4)
    assert np.squeeze(logbook.select("positions")).tolist() == [[9.5, 3], [10.5, 5], [8.5, 4], [6.5, 3]]
    assert logbook.select("best") == [1, 1, 0, 0]
    assert (best.position.tolist(), best.loss.values) == ([4], (0,))


@pytest.mark.parametrize("seed", range(5))
def test_a_generation_at_once_equals_the_sequential_listing(seed):
    low, high, rng = np.array([0.0, 1, 2]), np.array([10.0, 5, 30]), np.random.default_rng(seed)
    x, v = np.array([[rng.uniform(low, high), rng.uniform(low, high)] for _ in range(6)]).swapaxes(0, 1)
    p, p_loss, g, g_loss = x.copy(), [np.inf] * 6, None, np.inf
    for _ in range(8):
        for i in range(6):
            [loss] = squares([x[i]])
            if loss < p_loss[i]:
                p[i], p_loss[i] = x[i], loss
            if loss < g_loss:
                g, g_loss = x[i].copy(), loss
            v[i] = v[i] + 2 * rng.random(3) * (p[i] - x[i]) + 2 * rng.random(3) * (g - x[i])
            v[i] = np.clip(v[i], -0.2 * (high - low), 0.2 * (high - low))
            x[i] += v[i]
    best, _ = algorithm1(make_toolbox(squares, low, high, np.random.default_rng(seed)), 6, 8)
    np.testing.assert_array_equal(best.position, g)


@pytest.mark.parametrize("failure", [np.inf, np.nan])
def test_the_search_goes_on_past_particles_that_diverge(failure):
    def evaluate(positions):
        return [failure if x[0] > 5 else loss for x, loss in zip(positions, squares(positions), strict=True)]

    toolbox = make_toolbox(evaluate, np.zeros(1), np.full(1, 10.0), np.random.default_rng(0))
    best, logbook = algorithm1(toolbox, 8, 20)
    assert logbook[0]["losses"][0] == np.inf
    assert best.position[0] == pytest.approx(4, abs=0.1)


def test_a_position_is_clipped_and_rounded_only_for_its_model():
    position = np.array([-40.0, 1499.6, 0.5, 1.45, 0.01])
    expected = Choice((100, 1500), (0.5, 0.9), 0.01)
    assert Ranges().choice(position) == expected
    assert position[0] == -40
