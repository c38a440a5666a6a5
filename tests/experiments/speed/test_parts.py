from dataclasses import astuple, replace

import numpy as np
import pytest

from reproduction import StackedAutoencoder
from reproduction.experiments.speed import race, steps
from reproduction.experiments.speed.protocol import first_layer


def test_the_pytorch_peer_takes_the_same_step():
    peers = pytest.importorskip("reproduction.experiments.speed.peers", exc_type=ImportError)
    X, stack = np.random.default_rng(0).random((10, 6), "f"), replace(steps.STACK, hidden_units=(4,))
    before, after = (
        first_layer(StackedAutoencoder.of(replace(stack, epochs=n), 0, "auto").fit(X)) for n in (0, 1)
    )
    for ours, expected in zip(after, peers.pretrain(stack, X, before), strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_the_race_takes_each_kinds_fastest_setting():
    curves = [
        race.Curve("mdae", 0.5, 0.1, seconds=[2, 4, 6], errors=[5.5, 5.2, 4.0]),
        race.Curve("dae", 0.5, 0.1, seconds=[1, 2, 3], errors=[9.0, 6.0, 5.0]),
        race.Curve("dae", 0.5, 0.2, seconds=[1, 2], errors=[5.3, 5.8]),
    ]
    assert [astuple(goal) for goal in race.goals(curves)] == [(5.4, 4, 1), (5.2, 4, 3), (5, 6, 3)]
