"""Table 5's other rows, against brute force and against their own theory."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy.linalg import eigvalsh, expm
from sklearn.svm import SVC

from reproduction.datasets.lips import demo
from reproduction.experiments.lips import patterns, svm, trajectories, zhao
from reproduction.experiments.lips.protocol import Fold
from reproduction.search.ties import first_best, ranked

CLIPS = [clip for clip in demo.render().clips if clip.label in ("ami", "ima")][:32]
SPEAKERS, LABELS = np.arange(32) // 8, np.arange(32) // 4 % 2
FOLD = Fold(SPEAKERS, np.where(SPEAKERS == 1, -1, LABELS), 1)


def has(frames, pattern):
    """Whether some frames, in order, hold the sets. ``frames`` is (time, features) of booleans."""
    sets, count = [], frames.shape[1]
    for at, item in enumerate(pattern):
        sets += [[]] * (at == 0 or item >= count)
        sets[-1].append(item % count)
    chosen = combinations(frames, len(sets))
    return any(all(frame[wanted].all() for frame, wanted in zip(some, sets, strict=True)) for some in chosen)


@pytest.mark.parametrize("seed", range(6))
def test_the_pruned_search_finds_what_brute_force_does(seed):
    rng = np.random.default_rng(seed)
    clips, weights = rng.random((14, 5, 3)) < 0.5, rng.integers(1, 1000, 14).astype(np.int32)
    bits, positive = (clips << np.arange(5)[:, None]).sum(axis=1).astype(np.uint32), rng.random(14) < 0.5

    def error(pattern):
        found = np.array([has(clip, pattern) for clip in clips])
        assert ((patterns.ends(bits, np.array(pattern)) != 0) == found).all()
        return weights[found != positive].sum()

    every = (pattern for more in range(3) for pattern in product(range(3), *[range(6)] * more))
    assert error(patterns.best_pattern(bits, weights, positive, 3, 1000).tolist()) == min(map(error, every))


def test_boosting_tells_an_order_apart_and_learns_nothing_from_the_held_out_clips():
    X = np.array([patterns.box_means(clip.source) for clip in CLIPS])
    options = patterns.Options()
    predictions = patterns.pattern_boosting(X, FOLD, options).predictions
    assert np.mean(predictions == LABELS[8:16]) > 0.8
    X[11:16] = X[11:16, ::-1]
    assert patterns.pattern_boosting(X, FOLD, options).predictions[:3].tolist() == predictions[:3].tolist()


def path(times, seed=0):
    A, B = (M + M.T for M in np.random.default_rng(seed).normal(0, 0.2, (2, 7, 7)))
    return np.array([expm(np.sin(5 * t) * A + np.cos(7 * t) * B) for t in times])


def test_a_fields_squares_sum_to_the_length_of_its_path():
    points = path(np.linspace(0, 1, trajectories.STEPS + 1))
    length = sum(np.linalg.norm(np.log(eigvalsh(b, a))) for a, b in pairwise(points))
    assert np.square(trajectories.field_of(points)).sum() == pytest.approx(length)


def test_a_frames_covariance_is_numpys():
    frame = CLIPS[0].source[5].astype(float)
    (y, x), (dy, dx) = np.indices(frame.shape), np.gradient(frame)
    values = [x, y, frame, *np.abs([dx, dy, np.gradient(dx)[1], np.gradient(dy)[0]])]
    expected = np.cov(np.reshape(values, (7, -1)), bias=True) + trajectories.FLOOR * np.eye(7)
    np.testing.assert_allclose(trajectories.covariances(CLIPS[0].source)[5], expected, atol=1e-8)


@pytest.mark.parametrize("warp", [lambda t: t**1.5, lambda t: t + 0.1 * np.sin(2 * np.pi * t)])
def test_the_aligned_distance_hardly_changes_when_time_is_warped(warp):
    times = np.linspace(0, 1, 200)
    fields = np.array(
        [trajectories.field_of(one) for one in (path(times), path(warp(times)), path(times, 1))]
    )
    aligned, plain = (trajectories.distances(fields, fields, how) for how in (True, False))
    assert aligned[1, 2] == pytest.approx(aligned[0, 2], rel=0.03)
    assert aligned[0, 1] < 0.3 * plain[0, 1]
    np.testing.assert_allclose(aligned, aligned.T, atol=1e-5)
    np.testing.assert_allclose(aligned.diagonal(), 0, atol=1e-5)


def test_zhaos_kernel_is_scikit_learns_polynomial_one():
    X, known = np.random.default_rng(0).random((32, 20)), FOLD.known
    machine = SVC(C=10, kernel="poly", degree=2, coef0=1, gamma=1 / np.square(X[known]).sum(axis=1).mean())
    expected = machine.fit(X[known], LABELS[known]).predict(X[~known])
    assert zhao.polynomial_svm(X, FOLD, [10]).predictions.tolist() == expected.tolist()


def test_a_tie_goes_to_the_first_candidate_whatever_the_rounding():
    losses = {"a": 0.1 + 0.2, "nan": np.nan, "b": 0.3, "c": 0.2999}
    assert first_best("ab", losses.get) == "a"
    assert ranked(losses, losses.get) == ["c", "a", "b", "nan"]
    assert svm.train_svm(np.eye(2)[LABELS], FOLD, (10.0, 1.0, 100.0)).C == 1
