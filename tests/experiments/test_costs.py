from dataclasses import replace

import numpy as np
import pytest

from reproduction.datasets.mnist import load_digits
from reproduction.experiments import costs
from reproduction.report import costs as report

DIGITS = replace(load_digits(), name="dna")  # a stand-in, under a name that the tables have a row for
BUDGET = replace(costs.BUDGETS["smoke"], tau_shares=(1e-5, 1))


def test_the_study_follows_the_report(new_runner):
    runner = new_runner()
    outcomes = costs.run(runner, [DIGITS], BUDGET, 0)
    columns, seeds = outcomes["dna"]["columns"], outcomes["dna"]["seeds"]

    for _, data, arguments in runner.pool.calls:
        stack, finetuning = arguments["stack"], arguments["finetuning"]
        assert set(data) <= {"X", "y", "X_val", "y_val", "X_test"}
        assert ("X_test" in data) == (arguments["seed"] in seeds)
        assert (finetuning["patience"], finetuning["momentum"]) == (5, 0)
        assert stack["hidden_units"] == [16, 16]
        assert stack["epochs"] == 0 or (stack["epochs"], stack["noise"]) == (5, 0.1)
    assert all(
        step["cost"] == ("EXP" if step["tuned"] == "tau" else "CE") for step in outcomes["dna"]["tuning"]
    )
    assert columns["DAE/none"]["network"] == columns["AE/CE"]["network"] | {"module": None}

    # The τ that overflows is on record as rejected, and nothing in the table is NaN.
    overflowed = [step for step in outcomes["dna"]["tuning"] if step["mean"] is None]
    assert [(step["module"], step["tau"]) for step in overflowed] == [("AE", 64e-5), ("DAE", 64e-5)]
    assert columns["AE/EXP"]["network"]["tau"] == 64
    table = report.table3(outcomes, report.score(outcomes, [DIGITS]), "smoke")
    cell = next(cell for cell in table.cells if (cell.row, cell.column) == ("dna", "AE/MSE"))
    errors = [100 * np.mean(run["predictions"] != DIGITS.test.y) for run in columns["AE/MSE"]["results"]]
    assert cell.runs == pytest.approx(errors)
    assert table.grid[2][3] == f"{np.mean(errors):05.2f}±{np.std(errors, ddof=1):.2f}%"
    assert table.grid[1] == ["adult", *["not run"] * 8]


class Oracle:
    """A runner whose validation error is a known bowl, and for which τ = 16 overflows in the test stage."""

    def share(self, arrays):
        return "test" if "X_test" in arrays else "tuning"

    def each(self, function, items):
        return [function(item) for item in items]

    def run(self, tasks):
        return [self.result(task.data, **task.arguments) for task in tasks]

    def result(self, data, stack, finetuning, seed):
        if data == "test" and stack["tau"] == 16:
            return {"diverged": "overflow"}
        misses = [finetuning["learning_rate"] - 1, stack["learning_rate"] - 0.01, stack["tau"] - 17]
        return {"validation_error": np.abs([*misses, stack["hidden_units"][0] - 50]).sum()}


def test_tuning_takes_one_parameter_at_a_time_and_a_tie_changes_nothing():
    study = costs.Study(Oracle(), DIGITS, costs.BUDGETS["standard"], 0)
    network = study.tune("AE")
    assert network == costs.Network("AE", layers=2, units=50, pretraining_rate=0.01, finetuning_rate=1.0)
    assert {step["units"] for step in study.trace if step["tuned"].endswith("rate")} == {250}
    assert study.test_exp(network)["network"]["tau"] == 8
    deep = replace(network, layers=3)
    assert study.rank(deep, "layers", (2, 3, 4))[0] == deep
