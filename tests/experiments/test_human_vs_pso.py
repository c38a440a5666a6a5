from dataclasses import replace

import numpy as np
import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.errors import DivergenceError
from reproduction.experiments import human_vs_pso
from reproduction.experiments.pso_msda import Training, train_best
from reproduction.experiments.tasks import train_classifier
from reproduction.report.human_vs_pso import table
from reproduction.running.runner import Task
from reproduction.search.effort import Effort

DIGITS = load_digits()


def test_other_test_labels_change_the_errors_and_no_setting(new_runner):
    relabelled = replace(DIGITS, test=DIGITS.test._replace(y=(DIGITS.test.y + 1) % 10))
    budget = human_vs_pso.BUDGETS["digits"]["smoke"]
    first, second = (
        table(human_vs_pso.run(new_runner(), dataset, budget, 0), dataset.test.y, "digits", "smoke")
        for dataset in (DIGITS, relabelled)
    )
    assert first.details == second.details
    assert first.grid != second.grid
    for model in first.details["models"][2:]:
        best = min(model["search"], key=lambda entry: entry["fitness"])
        assert model["settings"]["stack"].items() >= best["settings"].items()


def test_the_improved_track_chooses_nothing_from_the_test_rows(new_runner):
    spoiled = replace(DIGITS, test=DIGITS.test._replace(X=1 - DIGITS.test.X, y=(DIGITS.test.y + 1) % 10))
    first, second = (
        table(
            [],
            data.test.y,
            "digits",
            "smoke",
            human_vs_pso.run_improved(new_runner(), data, Effort(0.3, 0.1), 200, 0),
        )
        for data in (DIGITS, spoiled)
    )
    assert first.details == second.details
    assert first.cells != second.cells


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
