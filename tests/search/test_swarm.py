from concurrent.futures import Future
from types import SimpleNamespace

import numpy as np
import pytest

from reproduction.running.pools import Pool
from reproduction.running.runner import Runner
from reproduction.running.worker import Done
from reproduction.search import swarm
from reproduction.search.algorithm1 import Best, Particle
from reproduction.search.fitness import Score, cutoffs
from reproduction.search.plan import Plan, TimeAllowance, finetuning_seconds, pretraining_seconds
from reproduction.search.space import Candidate, Choice, Cube
from reproduction.search.swarm import Trials, swarm_search, winner

CUBE = Cube((10, 1000), (0.1, 10), (0.001, 0.1))
PLAN = Plan(TimeAllowance(search=60, training=0), 2000, 100, 0.25)


class Bowl(Pool):
    """A slow machine, on which the loss is least at one layer of 200 units, σ = 1.5 and a rate of 0.01."""

    def submit(self, call, sent):
        stack, _, [limit], *_ = call.args
        ratios = [stack.hidden_units[0] / 200, stack.noise[0] / 1.5, stack.learning_rate / 0.01]
        loss, future = float(np.square(np.log(ratios)).sum() + 0.2 * (len(stack.noise) - 1)), Future()
        scores = [Score(loss)] * (1 if loss > limit else 2)
        future.set_result(Done(5.5 * PLAN.cost(stack.hidden_units), scores))
        return future


def searched(seed=0, **options):
    swarm_search(trials := Trials(Runner("c", Bowl()), None, PLAN, seed, **options))
    return trials


def test_a_position_is_read_on_log_scales():
    assert CUBE.choice(np.array([0.5, 0.5, 0, 1, 0.5, 0, 0.9, 0.9])) == Choice((10, 100), (10, 0.1), 0.01)
    depths = [len(CUBE.choice(np.full(8, share)).noise) for share in (0, 0.33, 0.34, 0.67, 1)]
    assert depths == [1, 1, 2, 3, 3]


def test_absent_layers_do_not_make_two_stacks_differ():
    first, second = CUBE.coordinates(
        np.array([[0.1, 0.2, 0.3, 0.4, 0, 0, 0, 0], [0.2, 0.2, 0.3, 0.4, 1, 1, 1, 1]])
    )
    np.testing.assert_array_equal(first, second)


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


@pytest.mark.parametrize("seed", range(3))
def test_a_search_keeps_its_bounds_and_budget_and_repeats_no_stack(seed):
    trials, cube = searched(seed=seed), PLAN.cube
    stacks = [entry.settings for entry in trials.history]
    assert len(set(map(str, stacks))) == len(stacks) > 40
    assert all(cube.units[0] <= units <= cube.units[1] for one in stacks for units in one.hidden_units)
    assert all(0.1 <= one.noise[0] <= 3 and 0.003 <= one.learning_rate <= 0.2 for one in stacks)
    assert 50 < trials.spent <= 60
    assert {entry.rounds for entry in trials.history} == {1, 2}
    assert winner(trials.history).fitness < 0.3


def test_a_slow_machine_is_stopped_by_the_clock():
    trials = searched(clock=100)
    assert 1 < len(trials.history) < len(searched().history) / 3
    assert trials.runner.seconds <= 100


def test_a_search_ends_when_no_stack_is_left():
    calls = []
    single = Cube((8, 8), (1, 1), (0.1, 0.1), (1,))
    swarm.fly(lambda *_: calls.append(1) or swarm.Standing((2, 1.0)), single, np.random.default_rng(0))
    assert calls == [1]


def test_a_stack_that_diverges_never_wins():
    history = [Candidate(None, np.inf, rounds=2), Candidate(None, 9.0, rounds=1)]
    assert winner(history) is history[1]


def test_a_candidate_must_be_in_the_best_third():
    assert cutoffs([]) == [np.inf]
    assert cutoffs([[6], [1, 0], [5], [3, 9], [4], [2, 9]]) == [3]


def test_the_ranges_follow_the_data_and_the_time():
    def widest(seconds, inputs):
        return Plan(TimeAllowance(search=seconds, training=0), 2000, inputs, 0.25).cube.units[1]

    assert (widest(1e4, 10), widest(1e4, 100), widest(1e4, 5000)) == (128, 400, 2048)
    assert widest(10, 5000) < widest(100, 5000) < 2048


@pytest.mark.parametrize("rows", [300, 1400, 50_000])
def test_the_estimate_covers_the_training_with_few_rows_too(rows):
    allowance, widths = TimeAllowance(search=0, training=rows / 40), [300, 1000]
    plan = Plan(allowance, rows, 300, 0.25)
    epochs, trial_rows = plan.finetuning([1000])
    spent = (
        pretraining_seconds(widths, rows, plan.pretraining(Choice((1000,), (1,), 0.01), True).epochs)
        + 8 * finetuning_seconds(widths, trial_rows, epochs)
        + finetuning_seconds(widths, rows, epochs)
    )
    assert 0.5 < spent / allowance.seconds(rows) <= 1


def test_a_stack_grows_with_the_root_of_the_rows_as_far_as_range_and_time_allow():
    def widths(rows, seconds):
        plan = Plan(TimeAllowance(search=100, training=seconds), rows, 100, 0.25)
        return list(plan.widened(Choice((50, 300), (1, 1), 0.01)).hidden_units)

    assert widths(1500, 1e4) == widths(24_000, 1) == [50, 300]
    assert widths(24_000, 1e4) == [200, 400]
    assert 50 < widths(24_000, 35)[0] < 200
