from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.errors import DivergenceError
from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.experiments.mnist.registry import METHODS, estimates, methods_of
from reproduction.experiments.mnist.scores import Model
from reproduction.experiments.pso_msda import train_best
from reproduction.experiments.training import Training, train_classifier
from reproduction.running.codec import as_json
from reproduction.running.progress import Progress
from reproduction.search.space import Candidate, Choice

DIGITS, SMOKE = load_digits(), BUDGETS["digits"]["smoke"]


def trained(runner, name, dataset=DIGITS):
    outcome = METHODS[name].learner.train(runner, dataset.without_test_labels(SMOKE.rows), SMOKE, 0)
    return Model.scored(name, 0, outcome, dataset.test.y)


@pytest.mark.parametrize("name", ["human-2", "pso-2", "mldae", "improved"])
def test_other_test_rows_change_the_errors_and_no_setting(new_runner, name):
    spoiled = replace(DIGITS, test=DIGITS.test._replace(X=1 - DIGITS.test.X, y=(DIGITS.test.y + 1) % 10))
    first, second = (trained(new_runner(), name, dataset) for dataset in (DIGITS, spoiled))
    assert as_json([first.settings, first.history]) == as_json([second.settings, second.history])
    assert first.error < second.error


def test_the_swarms_best_is_trained(new_runner):
    model = trained(new_runner(), "pso-3")
    best = min(model.history.search, key=lambda candidate: candidate.fitness)
    assert vars(model.settings.stack).items() >= vars(best.settings).items()


def test_the_time_left_follows_the_widths_of_the_pick(new_runner):
    runner, shape = new_runner(), DIGITS.without_test_labels(SMOKE.rows).X.shape
    planned = METHODS["random-2"].learner.estimate(shape, SMOKE)
    with closing(Progress("Work", planned, 1)) as progress:
        runner.on_done, runner.on_start = progress.advance, progress.revise
        units = trained(runner, "random-2").settings.stack.hidden_units
        trained(runner, "random-2")  # a task that two methods share counts once
    assert progress.estimate == pytest.approx(SMOKE.training.seconds([64, *units], shape[0]))
    assert progress.estimate != pytest.approx(planned)
    assert progress.estimate_left == pytest.approx(0)


def test_the_improved_control_differs_in_its_reconstruction_alone(new_runner):
    runner = new_runner()
    ladders, controls = (trained(runner, one).settings.members for one in ("improved", "improved-control"))
    assert list(controls) == [replace(ladder, reconstruction=0) for ladder in ladders]


def test_a_control_differs_in_its_pretraining_alone(new_runner):
    runner = new_runner()
    pretrained, untrained = (trained(runner, one).settings for one in ("human-2", "control"))
    assert pretrained.stack.epochs > 0
    assert untrained.stack == replace(pretrained.stack, epochs=0)
    assert untrained.finetuning.epochs == pretrained.finetuning.epochs


def test_every_method_is_in_a_table():
    assert {name for table in (2, 3, 4) for name in methods_of(table)} == set(METHODS)


def test_a_best_stack_that_diverges_in_full_training_gives_way_to_the_next(new_runner):
    def call(stack):
        settings = Training(pretraining_epochs=1, finetuning_epochs=1).settings(stack)
        return partial(train_classifier, DIGITS.without_test_labels(), settings, 0, "auto")

    tried = ((3.0, 0.1), (1.0, 1e9), (np.inf, 0.3), (2.0, 0.2))
    history = [Candidate(Choice((8,), (0.5,), rate), fitness) for fitness, rate in tried]
    stack, result, rejected = train_best(new_runner(), history, call, 0)
    assert (rejected, stack.learning_rate, result.predictions.shape) == (1, 0.2, (300,))
    with pytest.raises(DivergenceError, match="Every stack"):
        train_best(new_runner(), history[1:3], call, 0)


def survives_up_to(rate: float, limit: float) -> float:
    if rate > limit:
        raise DivergenceError("It diverged.")
    return rate


@pytest.mark.parametrize(
    ("retreat", "limit", "tried"),
    [
        (None, 0.145, [0.2, 0.19, 0.3, 0.16, 0.14]),
        (0.75, 0.145, [0.2, 0.14]),
        (0.75, 0.11, [0.2, 0.14, 0.1]),
        (0.75, 0.25, [0.2]),
        (0.25, 0.195, [0.2, 0.19]),  # none is slow enough, so the order is that of the fitness
    ],
)
def test_after_a_divergence_slower_stacks_come_first(new_runner, retreat, limit, tried):
    rates, seen = [0.2, 0.19, 0.3, 0.16, 0.14, 0.12, 0.1], []

    def call(stack):
        seen.append(stack.learning_rate)
        return partial(survives_up_to, stack.learning_rate, limit)

    history = [Candidate(Choice((8,), (0.5,), rate), 1.0 + rank) for rank, rate in enumerate(rates)]
    stack, result, rejected = train_best(new_runner(), history[::-1], call, 0, retreat=retreat)
    assert seen == tried
    assert stack.learning_rate == result == rates[rejected] == tried[-1]


def test_a_divergence_is_told_and_the_time_left_is_that_of_the_next_stack(new_runner, capsys):
    def call(stack):
        return partial(survives_up_to, stack.learning_rate, 0.15)

    runner, left = new_runner(), []
    history = [Candidate(Choice((8,), (0.5,), rate), 1 - rate) for rate in (0.2, 0.1)]
    with closing(Progress("Work", 500, 1)) as progress:

        def on_done(estimate, spent):
            left.append(progress.seconds_left(progress.fresh_spent))
            progress.advance(estimate, spent)

        runner.on_done, runner.on_start = on_done, progress.revise
        runner.on_diverged = progress.count_divergence
        train_best(runner, history, call, 500, seconds=lambda stack: 10_000 * stack.learning_rate)
    told = capsys.readouterr().err
    assert "2 tasks done" in told and "1 diverged" in told
    assert left[-1] == pytest.approx(1000)
    assert progress.estimate_left == pytest.approx(0, abs=1e-6)


def test_the_control_adds_only_the_training_of_its_encoder_to_the_improved_models_time():
    budget = replace(SMOKE, improved=replace(SMOKE.improved, search=10, training=100))
    assert estimates(["improved-control"], (9, 9), budget) == {"improved-control": pytest.approx(45)}
    both = estimates(["improved-control", "improved"], (9, 9), budget)
    assert both == {"improved-control": pytest.approx(35), "improved": 110}
