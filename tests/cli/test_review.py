"""Tables made from invented predictions, and what `compare` and `claims` say of them."""

from dataclasses import replace

import numpy as np
import pytest

from reproduction import claims, compare
from reproduction.experiments.catalogue import report
from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.experiments.mnist.methods import History, Outcome
from reproduction.experiments.mnist.scores import Model, Models
from reproduction.experiments.mnist.tables import table2, table3
from reproduction.models.settings import Settings, Stack
from reproduction.report.cells import Cell, Difference
from reproduction.report.tables import Table
from reproduction.running.provenance import Provenance, StatedReading, Time, hardware

PROVENANCE = Provenance(
    "", None, {}, hardware(), [0], None, {}, Time("", 60, 60), None, StatedReading("table3", {})
)
BUDGET = BUDGETS["mnist"]["standard"]
EVEN = {"human-1": 137, "human-2": 143, "pso-1": 137, "pso-2": 135, "pso-3": 140}


def model(name, mistakes, seed=0, validation_error=1.0):
    """It errs on the first ``mistakes`` of 10,000 images."""
    depth = int(name[-1])
    stack = Stack(hidden_units=(10, 20, 30)[:depth], noise=(0.5,) * depth)
    outcome = Outcome(Settings(stack), validation_error, (np.arange(10_000) < mistakes).astype(int))
    return Model.scored(name, seed, outcome, np.zeros(10_000))


def run(folder, mistakes, budget="standard", dataset="mnist", seeds=1):
    models = [model(name, n, seed, n / 100) for name, n in mistakes.items() for seed in range(seeds)]
    table2(Models(dataset, budget, models, "table3"), BUDGET).write(folder / "sui2017/table2", PROVENANCE)
    return str(folder)


def test_mcnemars_test_counts_the_disputed_images():
    [test] = Models("mnist", "standard", [model("pso-2", 130), model("human-1", 137)], "").mcnemar_tests(
        "pso-2", "human-1"
    )
    assert (test.only_first, test.only_second, test.p) == (0, 7, pytest.approx(2 / 2**7))


def test_table_3_takes_the_depth_by_validation_error():
    models = [model("pso-1", 100, 0, 2.0), model("pso-2", 200, 0, 1.5), model("pso-1", 100, 1, 1.0)]
    grid = table3(Models("mnist", "standard", models, ""), BUDGET).grid
    assert [row[2] for row in grid[1:3]] == ["2", "1st layer: 10; 2nd layer: 20"]
    assert grid[3][2] == "1st layer: q = 0.50; 2nd layer: q = 0.50"
    assert grid[-1] == ["Test error", "not run", "2.00"]


@pytest.mark.parametrize(
    ("mistakes", "budget", "flags", "status", "message"),
    [
        (137, "standard", [], 0, "0 of 5 cells"),
        # Wilson's interval for 137 of 10,000 is 0.457 wide, which gives a tolerance of 0.323.
        (169, "standard", [], 0, "0 of 5 cells"),
        (170, "standard", [], 1, "1 of 5 cells"),
        (104, "standard", [], 1, "1 of 5 cells"),
        (140, "standard", ["--tolerance", "0.02"], 1, "1 of 5 cells"),
        (900, "quick", [], 1, "No cell was checked"),
    ],
)
def test_compare_fails_on_a_departure_at_the_same_budget(
    tmp_path, capsys, mistakes, budget, flags, status, message
):
    ours = run(tmp_path / "run", EVEN | {"human-1": mistakes}, budget)
    assert compare.main([ours, "--committed", run(tmp_path / "results", EVEN), *flags]) == status
    assert message in capsys.readouterr().out


def test_compare_finds_the_committed_quick_run_and_no_other_data(tmp_path, capsys):
    committed = run(tmp_path / "results", EVEN)
    run(tmp_path / "results/quick", {"human-1": 300}, "quick")
    assert compare.main([run(tmp_path / "a", EVEN, "quick"), "--committed", committed]) == 1
    assert "1 of 1 cells" in capsys.readouterr().out
    assert compare.main([str(tmp_path / "results/quick"), "--committed", committed]) == 0
    assert capsys.readouterr().out.count("committed at standard") == 4
    assert (
        compare.main([run(tmp_path / "b", {"human-1": 900}, dataset="digits"), "--committed", committed]) == 1
    )
    assert "substitute data" in capsys.readouterr().out


@pytest.mark.parametrize(("published", "status"), [(123, 1), (None, 0)])
def test_a_count_must_be_the_same_and_a_tuned_setting_need_not(tmp_path, published, status):
    for name, value in (("run", 122), ("results", 123)):
        table = Table(
            "adult", "standard", [], [], [Cell("adult/n", "adult", "n", value=value, published=published)]
        )
        table.write(tmp_path / name / "amaral2013/table1", PROVENANCE)
    assert compare.main([str(tmp_path / "run"), "--committed", str(tmp_path / "results")]) == status


@pytest.mark.parametrize("command", [compare, claims])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "holds no table"),
        ("{", "table2.json"),
        ("[]", "table2.json"),
        ('{"format_version": 3}', "version"),
    ],
)
def test_a_bad_run_gets_one_message(tmp_path, capsys, command, content, message):
    if content:
        (tmp_path / "sui2017").mkdir()
        (tmp_path / "sui2017/table2.json").write_text(content)
    assert command.main([str(tmp_path)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("changes", "budget", "seeds", "verdicts"),
    [
        ({}, "standard", 2, ["confirmed", "undecided"]),
        ({}, "standard", 1, ["undecided", "undecided"]),
        ({"pso-2": 100}, "standard", 2, ["confirmed", "confirmed"]),
        # 20 more mistakes are significant, and the margin itself.
        ({"pso-1": 157}, "standard", 2, ["undecided", "confirmed"]),
        ({"pso-2": 200}, "standard", 2, ["refuted", "refuted"]),
        ({"pso-2": 100, "pso-3": 8972}, "standard", 2, ["confirmed", "undecided"]),
        ({"pso-2": 100}, "quick", 2, ["open (confirmed at the quick budget)"] * 2),
    ],
)
def test_each_verdict_needs_evidence(tmp_path, changes, budget, seeds, verdicts):
    run(tmp_path, EVEN | changes, budget, seeds=seeds)
    first, second, *others = (one.word for one in report(tmp_path)[0].values())
    assert [first, second] == verdicts
    assert set(others) == {"open", "not testable here"}


def test_the_summary_says_which_pair_refutes_and_what_a_changed_reading_gives(tmp_path):
    run(tmp_path, EVEN | {"pso-1": 237}, seeds=2)
    reading = BUDGET.sizes.read("table3", ["model.first_cost=ce"])
    errors = {"human-1": 137, "pso-1": 147, "human-2": 143, "pso-2": 123}
    models = [model(name, count, seed) for name, count in errors.items() for seed in range(2)]
    provenance = replace(PROVENANCE, reading=StatedReading(reading.name, dict(reading.values)))
    table = table2(Models("mnist", "standard", models, reading.name), BUDGET)
    table.write(tmp_path / f"sui2017/table2+{reading.name}", provenance)
    verdict = report(tmp_path)[0]["The swarm matches or beats the expert"]
    assert verdict.word == "refuted"
    assert verdict.caveat.startswith(
        "it fails for pso-1 − human-1, but holds for pso-2 − human-2; "
        r"under model.first\_cost=ce, pso-1 − human-1 is +0.10 ["
    )
    assert "] and pso-2 − human-2 is -0.20 [" in verdict.caveat
    assert verdict.points["pso-1, model.first_cost=ce"].value == pytest.approx(1.47)


def test_an_interval_covers_the_seeds_and_a_network_at_chance_is_left_out():
    runs = [model("pso-1", count, seed, count / 100) for seed, count in enumerate([100, 200, 300, 8972])]
    models = Models("mnist", "standard", [*runs, model("human-1", 100)], "")
    cell, gap = models.cell("pso-1", "", "", None), models.gap("pso-1", "human-1")
    # Student's half-width is 4.303 / √3 = 2.484. Wilson's interval for 2% of 10,000 ends at 2.293.
    assert (cell.value, cell.low, cell.high) == pytest.approx((2, 0, 2 + np.hypot(2.484, 0.293)), abs=1e-3)
    # 100 images differ by 2/3 and 100 by 1/3, which gives a half-width of 0.145.
    assert (gap.difference, gap.high, gap.seeds) == pytest.approx(
        (1, 1 + np.hypot(2.484, 0.145), 1), abs=1e-3
    )
    assert cell.reason == "1 of 4 seeds stayed at chance"
    assert models.cell("human-1", "", "", None).text().endswith(", one seed")
    assert "pso-1 with seed 3 stayed at chance" in table2(models, BUDGET).markdown
    assert f"{gap.text()} (pso-1: 1 of 4 seeds stayed at chance)" in table2(models, BUDGET).markdown


@pytest.mark.parametrize(
    ("budget", "end"),
    [("quick", "."), ("standard", ", or had more than 0.75 times the rate of one that did.")],
)
def test_a_table_says_why_better_stacks_were_passed_over(budget, end):
    models = Models("mnist", budget, [replace(model("pso-3", 140), history=History(rejected=11))], "")
    text = table2(models, BUDGETS["mnist"][budget]).markdown
    assert f"choice number 12: any stack with a better fitness diverged in full training{end}" in text


@pytest.mark.parametrize(("corpus", "verdict"), [("ouluvs", "confirmed"), ("miracl", "not testable here")])
def test_the_lip_verdict_needs_ouluvs_and_shows_the_papers_baseline(tmp_path, corpus, verdict):
    accuracies = {"segmented": 70.0, "pooled": 50.0, "msda": 60.0}
    cells = [Cell(name, f"Any text for {value}", "", value=value) for name, value in accuracies.items()]
    table = Table(corpus, "standard", [], [], cells, {"msda_minus_svm": Difference(10, 5, 15, p=0.01)})
    table.write(tmp_path / "lipreading" / corpus, PROVENANCE)
    one = report(tmp_path)[0]["mSDA features beat LBP-TOP + SVM"]
    assert one.word == verdict
    assert all(words in one.text for words in ("60.0% against 50.0%", "4.9 points", "has 70.0%."))


def test_the_report_replaces_only_a_report(tmp_path, capsys):
    folder = run(tmp_path, {name: EVEN[name] for name in ("pso-1", "pso-2", "pso-3")})
    assert claims.main([folder]) == claims.main([folder]) == 0
    assert "](claims/two_layers.png)" in (tmp_path / "README.md").read_text(encoding="utf-8")
    assert (tmp_path / "claims/two_layers.png").exists()
    (tmp_path / "README.md").write_text("my notes")
    assert claims.main([folder]) == 2
    assert (tmp_path / "README.md").read_text() == "my notes"
