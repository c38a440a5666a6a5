from dataclasses import replace

import numpy as np
import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.errors import DivergenceError
from reproduction.experiments import mnist
from reproduction.experiments.pso_msda import Training, train_best
from reproduction.experiments.tasks import train_classifier
from reproduction.report.mnist_models import Model, Models
from reproduction.report.mnist_tables import NAMES
from reproduction.running.runner import Task

DIGITS, SMOKE = load_digits(), mnist.BUDGETS["digits"]["smoke"]


def trained(runner, name, dataset=DIGITS):
    return Model.scored(name, 0, mnist.train(runner, name, dataset, SMOKE, 0), dataset.test.y)


@pytest.mark.parametrize("name", ["human-2", "pso-2", "mldae", "improved"])
def test_other_test_rows_change_the_errors_and_no_setting(new_runner, name):
    spoiled = replace(DIGITS, test=DIGITS.test._replace(X=1 - DIGITS.test.X, y=(DIGITS.test.y + 1) % 10))
    first, second = (trained(new_runner(), name, dataset) for dataset in (DIGITS, spoiled))
    assert (first.settings, first.history) == (second.settings, second.history)
    assert first.error < second.error


def test_the_swarms_best_is_trained(new_runner):
    model = trained(new_runner(), "pso-3")
    best = min(model.history["search"], key=lambda entry: entry["fitness"])
    assert model.settings["stack"].items() >= best["settings"].items()


@pytest.mark.parametrize(("name", "control"), [("human-2", "control"), ("improved", "improved-control")])
def test_a_control_differs_in_its_pretraining_alone(new_runner, name, control):
    runner = new_runner()
    pretrained, untrained = (trained(runner, one).settings for one in (name, control))
    assert pretrained["stack"]["epochs"] > 0
    assert untrained["stack"] == pretrained["stack"] | {"epochs": 0}
    assert untrained["finetuning"]["epochs"] == pretrained["finetuning"]["epochs"]


def test_every_model_is_in_a_table_of_its_own_track():
    names = {name for listed in NAMES.values() for name in listed}
    assert names == {*mnist.FIXED, *mnist.SEARCHED, *mnist.IMPROVED, *mnist.LINEAR}
    assert all(Models("mnist", "smoke", []).cell(n, "", "", None).track == mnist.track_of(n) for n in names)


def test_a_best_stack_that_diverges_in_full_training_gives_way_to_the_next(new_runner):
    runner = new_runner()
    task = Task(train_classifier, runner.share(DIGITS.without_test_labels()), {"seed": 0})
    history = [
        {"fitness": fitness, "settings": {"hidden_units": [8], "noise": [0.5], "learning_rate": rate}}
        for fitness, rate in ((3.0, 0.1), (1.0, 1e9), (None, 0.3), (2.0, 0.2))
    ]
    outcome = train_best(runner, task, history, Training(1, 1))
    assert (outcome["rejected"], outcome["settings"]["stack"]["learning_rate"]) == (1, 0.2)
    assert np.shape(outcome["predictions"]) == (300,)
    with pytest.raises(DivergenceError, match="Every stack"):
        train_best(runner, task, history[1:3], Training(1, 1))
