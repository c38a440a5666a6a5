from dataclasses import replace

import numpy as np
import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.errors import DivergenceError
from reproduction.experiments.costs import protocol as costs
from reproduction.experiments.costs import tables
from reproduction.experiments.costs.tables import answers, comparisons
from reproduction.experiments.training import Trained
from reproduction.running.runner import Runner

DIGITS = replace(load_digits(), name="dna")  # a stand-in, under a name that the tables have a row for
BUDGET = replace(costs.BUDGETS["smoke"], tau_shares=(1e-5, 1))


def test_the_study_follows_the_report(new_runner):
    runner = new_runner()
    outcome = costs.Study(DIGITS, BUDGET, 0).run(runner)
    columns, outcomes = outcome.columns, {"dna": outcome}

    for data, settings, seed, _ in runner.pool.calls:
        stack, finetuning = settings.stack, settings.finetuning
        assert (len(data.X_test) > 0) == (seed in outcome.seeds)
        assert (finetuning.patience, finetuning.momentum, stack.hidden_units) == (5, 0, (16, 16))
        assert stack.epochs == 0 or (stack.epochs, stack.noise) == (5, 0.1)
    assert all(step.cost == ("EXP" if step.tuned == "tau" else "CE") for step in outcome.tuning)
    assert columns["DAE/none"].network == replace(columns["AE/CE"].network, module=None)

    # The τ that overflows is on record as rejected, and nothing in the table is NaN.
    overflowed = [(step.module, step.tau) for step in outcome.tuning if step.mean is None]
    assert overflowed == [("AE", 64e-5), ("DAE", 64e-5)]
    assert columns["AE/EXP"].network.tau == 64
    table = tables.table3(outcomes, {"dna": tables.score(outcome, DIGITS)}, "smoke")
    cell = next(cell for cell in table.cells if cell.id == "dna/AE/MSE")
    errors = [100 * np.mean(run.predictions != DIGITS.test.y) for run in columns["AE/MSE"].runs]
    assert cell.runs == pytest.approx(errors)
    assert table.grid[2][3] == f"{np.mean(errors):05.2f}±{np.std(errors, ddof=1):.2f}%"
    assert table.grid[1] == ["adult", *["not run"] * 8]


def oracle(data, settings, seed, backend):
    """The validation error is a known bowl, and τ = 16 overflows in the test stage."""
    stack = settings.stack
    if len(data.X_test) and stack.tau == 16:
        raise DivergenceError("overflow")
    misses = [settings.finetuning.learning_rate - 1, stack.learning_rate - 0.01, stack.tau - 17]
    return Trained(np.abs([*misses, stack.hidden_units[0] - 50]).sum(), 1, None, None, 0)


def test_tuning_takes_one_parameter_at_a_time_and_a_tie_changes_nothing(monkeypatch):
    monkeypatch.setattr(costs, "train_classifier", oracle)
    study, runner = costs.Study(DIGITS, costs.BUDGETS["standard"], 0), Runner("c")
    network = study.tune(runner, "AE")
    assert network == costs.Hyperparameters("AE", 2, units=50, pretraining_rate=0.01, finetuning_rate=1.0)
    assert {step.units for step in study.trace if step.tuned.endswith("rate")} == {250}
    assert study.test_exp(runner, network).network.tau == 8
    deep = replace(network, layers=3)
    assert study.rank(runner, deep, "layers", (2, 3, 4))[0] == deep


def wider_is_better_once_pretrained(data, settings, seed, backend) -> Trained:
    error = bool(settings.stack.epochs) / settings.stack.hidden_units[0]
    return Trained(error, 1, np.zeros(0), np.zeros(0), 0)


def test_the_estimate_counts_the_networks_that_are_trained(monkeypatch, new_runner):
    monkeypatch.setattr(costs, "train_classifier", wider_is_better_once_pretrained)
    study, runner = costs.Study(DIGITS, costs.BUDGETS["quick"], 0), new_runner()
    study.run(runner)
    assert study.estimate / study.network_seconds == pytest.approx(len(runner.pool.calls))


def test_the_answers_name_planted_differences_and_no_others():
    rng = np.random.default_rng(0)
    shifts = {"AE/CE": -3, "DAE/EXP": 3, "control": -3}
    columns = ["control", *(f"{m}/{c}" for m in ("AE", "DAE") for c in ("none", "CE", "MSE", "EXP"))]
    errors = {"dna": {c: (10 + shifts.get(c, 0) + rng.normal(size=30)).tolist() for c in columns}}
    lines = answers(errors, comparisons(errors))[1].splitlines()[2:]
    assert [[cell.strip() for cell in line.split("|")[3:6]] for line in lines] == [
        ["CE beats MSE and EXP", "helps with CE", "hurts with MSE, EXP"],
        ["CE beats EXP; MSE beats EXP", "hurts with EXP", "hurts with CE, MSE, EXP"],
    ]
