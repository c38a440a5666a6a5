from types import SimpleNamespace

import numpy as np

from reproduction.experiments.searches.plan import Cube
from reproduction.search import swarm
from reproduction.search.algorithm1 import Best, Particle

CUBE = Cube((10, 1000), (0.1, 10), (0.001, 0.1))


def test_a_move_worked_out_by_hand():
    halves = SimpleNamespace(random=lambda shape: np.full(shape, 0.5), standard_normal=np.zeros)
    p = Particle(np.array([0.5, 0.9]), np.array([0.1, 0.3]), Best(np.array([0.3, 0.9])))
    swarm.move(p, Best(np.array([0.6, 1.0])), lambda moves: 0, halves)
    speed = 0.7298 * (0.1 + 2.05 * (0.5 * -0.2 + 0.5 * 0.1))
    np.testing.assert_allclose(p.position, [0.5 + speed, 1])
    np.testing.assert_allclose(p.speed, [speed, 0])  # the wall took the second


def test_the_chosen_move_is_near_what_did_well():
    def at(noise):
        return np.array([0.1, 0.5, 0.5, noise, 0, 0, 0, 0])

    # A stack that was stopped early ranks below one that was not, whatever their losses.
    tried = [Best(at(x), swarm.Standing(s)) for x, s in ((0.1, (1, 0.0)), (0.5, (2, 9.0)), (0.9, (2, 5.0)))]
    assert swarm.most_promising(np.array([at(0.15), at(0.85), at(0.5)]), tried, CUBE) == 1


def test_a_search_ends_when_no_stack_is_left():
    calls = []
    single = Cube((8, 8), (1, 1), (0.1, 0.1), (1,))
    swarm.fly(lambda *_: calls.append(1) or swarm.Standing((2, 1.0)), single, np.random.default_rng(0))
    assert calls == [1]


def test_every_start_is_tried_first_and_in_its_order():
    starts, seen = np.array([[0.1], [0.9], [0.3], [0.7]]), []
    line = SimpleNamespace(dimensions=1, start=starts, coordinates=lambda x: x, choice=lambda x: x.item())

    def evaluate(position, generation):
        seen.append((position.item(), generation))
        return swarm.Standing((1, position.item())) if len(seen) < 6 else None

    swarm.fly(evaluate, line, np.random.default_rng(0))
    assert seen[:4] == [(0.1, 0), (0.9, 0), (0.3, 0), (0.7, 0)]
    assert seen[4][1] == 1
