from concurrent.futures import Future

import numpy as np
import pytest

from reproduction.experiments.searches.plan import Cube, Plan
from reproduction.experiments.searches.trials import Trials, cutoffs, standing, swarm_search
from reproduction.running.pools import Pool
from reproduction.running.runner import Runner
from reproduction.running.worker import Done
from reproduction.search.fitness import Score
from reproduction.search.space import Candidate, Choice

CUBE = Cube((10, 1000), (0.1, 10), (0.001, 0.1))
PLAN = Plan(60, 900, 100, 0.25)


class Bowl(Pool):
    """A slow machine, on which the loss is least at one layer of 200 units, σ = 1.5 and a rate of 0.01."""

    def submit(self, call, sent):
        stack, _, [limit], *_ = call.args
        ratios = [stack.hidden_units[0] / 200, stack.noise[0] / 1.5, stack.learning_rate / 0.01]
        loss, future = float(np.square(np.log(ratios)).sum() + 0.2 * (len(stack.noise) - 1)), Future()
        scores = [Score(loss)] * (1 if loss > limit else 2)
        future.set_result(Done(5.5 * PLAN.cost(stack.hidden_units), scores))
        return future


def searched(seed=0):
    swarm_search(trials := Trials(Runner("c", Bowl()), None, PLAN, seed))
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


@pytest.mark.parametrize("seed", range(3))
def test_a_search_keeps_its_bounds_and_budget_and_repeats_no_stack(seed):
    trials, cube = searched(seed=seed), PLAN.cube
    stacks = [entry.settings for entry in trials.history]
    assert len(set(map(str, stacks))) == len(stacks) > 40
    assert all(cube.units[0] <= units <= cube.units[1] for one in stacks for units in one.hidden_units)
    assert all(0.1 <= one.noise[0] <= 3 and 0.003 <= one.learning_rate <= 0.2 for one in stacks)
    assert 50 < trials.spent <= 60
    assert {entry.rounds for entry in trials.history} == {1, 2}
    assert max(trials.history, key=standing).fitness < 0.3


def test_a_stack_that_diverges_never_wins():
    history = [Candidate(None, np.inf, rounds=2), Candidate(None, 9.0, rounds=1)]
    assert max(history, key=standing) is history[1]


def test_a_candidate_must_be_in_the_best_third():
    assert cutoffs([]) == [np.inf]
    assert cutoffs([[6], [1, 0], [5], [3, 9], [4], [2, 9]]) == [3]


def test_the_ranges_follow_the_data_and_the_time():
    def widest(seconds, inputs):
        return Plan(seconds, 2000, inputs, 0.25).cube.units[1]

    assert (widest(1e4, 10), widest(1e4, 100), widest(1e4, 5000)) == (128, 400, 2048)
    assert widest(10, 5000) < widest(100, 5000) < 2048
