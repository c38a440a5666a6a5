from dataclasses import astuple

import numpy as np
import pytest

from reproduction.experiments.speed import peers, race, steps
from reproduction.models.backends import resolve_backend


def test_the_pytorch_peer_takes_the_same_step():
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    X, *layer = (rng.random(shape, dtype=np.float32) for shape in [(10, 6), (6, 4), 4, 6])
    theirs = peers.pytorch(10, steps.NOISE, steps.RATE, compiled=False)(X, layer)
    for ours, expected in zip(steps.later_epoch(resolve_backend("auto"), 10, X, layer), theirs, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_the_race_takes_each_kinds_fastest_setting():
    curves = [
        race.Curve("mdae", 0.5, 0.1, seconds=[2, 4, 6], errors=[5.5, 5.2, 4.0]),
        race.Curve("dae", 0.5, 0.1, seconds=[1, 2, 3], errors=[9.0, 6.0, 5.0]),
        race.Curve("dae", 0.5, 0.2, seconds=[1, 2], errors=[5.3, 5.8]),
    ]
    assert [astuple(goal) for goal in race.goals(curves)] == [(5.4, 4, 1), (5.2, 4, 3), (5, 6, 3)]
