from dataclasses import replace

import numpy as np
import pytest

from reproduction.errors import DivergenceError
from reproduction.learning import procedure
from reproduction.models.ladder.training import Examples
from reproduction.search.plan import Plan, TimeAllowance
from reproduction.search.trials import Judged, Problem, Trial, best_few

RNG = np.random.default_rng(0)
X = RNG.random((400, 5), np.float32)
EXAMPLES = Examples(X, 1.0 * (X[:, 0] > 0.5), 2)
PROBLEM = Problem(EXAMPLES.take(slice(300)), EXAMPLES.take(slice(300, None)))


def test_the_search_starts_from_the_default_and_the_members_train_on_all_rows(new_runner, monkeypatch):
    rows, train = [], procedure.train
    monkeypatch.setattr(
        procedure, "train", spy := lambda *given: rows.append(len(given[0].X)) or train(*given)
    )
    spy.__qualname__ = "train"
    allowance, runner = TimeAllowance(search=1, training=1), new_runner()
    runner.store = None
    learned, plan = procedure.learn(runner, PROBLEM, allowance, 0), Plan(allowance, EXAMPLES, runner.backend)
    assert learned.search[0].settings == plan.choice(plan.start[0])
    assert rows == [400] * len(learned.settings.members)
    assert learned.search[-1].spent <= 1 or len(learned.search) == 1
    assert np.mean(learned.network.predict(X) == EXAMPLES.y) > 0.95


def test_the_control_differs_in_its_reconstruction_alone(new_runner):
    half = replace(PROBLEM.training, y=np.where(np.arange(300) < 30, PROBLEM.training.y, np.nan))
    problem, allowance = replace(PROBLEM, training=half), TimeAllowance(search=0.01, training=0.01)
    [ours], [control] = (
        procedure.learn(new_runner(), problem, allowance, 0, reconstructs=on).settings.members
        for on in (True, False)
    )
    assert ours.reconstruction > 0
    assert control == replace(ours, reconstruction=0)


@pytest.mark.parametrize("seconds", [3, 30, 3000])
def test_no_choice_costs_more_than_the_allowance(seconds):
    plan = Plan(TimeAllowance(search=seconds, training=seconds), EXAMPLES)
    ladders = [plan.choice(position) for position in np.random.default_rng(0).random((200, plan.dimensions))]
    assert all(plan.seconds(ladder) <= seconds for ladder in ladders)
    assert {len(ladder.hidden_units) for ladder in ladders} == {1, 2, 3}
    assert {ladder.reconstruction > 0 for ladder in ladders} == {True, False}


@pytest.mark.parametrize(
    ("rows", "given", "kept"), [(400, 640, 640), (50_000, 640, 200), (50_000, 100, 60), (50_000, 10, 10)]
)
def test_a_search_yields_time_only_to_a_default_that_lacks_it(rows, given, kept):
    examples = Examples(np.resize(X, (rows, 700)), np.arange(rows) % 2.0, 2)
    allowance = Plan(TimeAllowance(search=given, training=1.5 * given), examples).balanced().allowance
    assert (allowance.search, allowance.seconds) == pytest.approx((kept, 2.5 * given))


def test_a_cheaper_network_trains_for_more_steps_than_the_default_but_is_tried_for_as_many():
    examples = Examples(np.resize(X, (50_000, 700)), np.arange(50_000) % 2.0, 2)
    plan = Plan(TimeAllowance(search=240, training=1800), examples)
    default = plan.choice(plan.start[0])
    ladders = [plan.choice(position) for position in np.random.default_rng(0).random((50, plan.dimensions))]
    longer = [ladder for ladder in ladders if ladder.steps > default.steps]
    assert {plan.trial(ladder).steps for ladder in longer} == {plan.trial(default).steps}
    assert plan.trial(default).steps == pytest.approx(default.steps * 240 / 8 / 1800, abs=1)


@pytest.mark.parametrize(
    ("columns", "labels", "heaviest"), [(700, 400, 0.6), (700, 40, 2.5), (100, 400, 2.5)]
)
def test_wide_rows_that_all_have_labels_are_spared_the_heaviest_reconstruction(columns, labels, heaviest):
    y = np.where(np.arange(400) < labels, np.arange(400) % 2, np.nan)
    plan = Plan(TimeAllowance(search=1, training=1), Examples(np.resize(X, (400, columns)), y, 2))
    assert plan.choice(np.ones(plan.dimensions)).reconstruction == heaviest


def trial(mean, seed):
    """Two of them differ with a standard error of 0.14."""
    noise = np.random.default_rng(seed).normal(size=100)
    return Trial(None, Judged(mean + noise - noise.mean()), 0, 0)


@pytest.mark.parametrize(("means", "members"), [((5, 4.9, 9), [0, 1]), ((5, 4, 4.05), [1, 2])])
def test_the_default_leads_unless_it_is_clearly_beaten(means, members):
    trials = [trial(mean, seed) for seed, mean in enumerate(means)]
    assert [id(one) for one in best_few(trials)] == [id(trials[at]) for at in members]


def test_a_network_that_diverged_is_no_member():
    diverged, finished = Trial(None, Judged(), 0, 0), trial(5, 0)
    assert [id(one) for one in best_few([diverged, finished])] == [id(finished)]
    with pytest.raises(DivergenceError):
        best_few([diverged])
