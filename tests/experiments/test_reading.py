import json
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

from reproduction import StackedAutoencoder, ablation, claims, readings, swarm_ablation, table2, table5
from reproduction.errors import UserError
from reproduction.experiments.catalogue import read_table
from reproduction.experiments.lips import paper
from reproduction.experiments.mnist import readings as study
from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.experiments.mnist.registry import METHODS, file_name
from reproduction.experiments.pso_msda import search
from reproduction.experiments.reading_keys import KEYS
from reproduction.models.settings import Stack
from reproduction.running.runner import Runner
from reproduction.search.fitness import paper_fitness
from reproduction.search.space import Ranges

STANDARD = BUDGETS["mnist"]["standard"]
SIZES = STANDARD.sizes


def test_the_default_holds_both_printed_stacks_and_gives_all_the_same_epochs():
    reading = SIZES.read("Table3")
    assert reading.swarm.ranges == Ranges((1000, 2500), (0.5, 1.45), (0.01, 0.2))
    assert reading.swarm.stack == Stack(cost="paper", noise_model="gaussian")
    plans = [METHODS[name].learner.plan(STANDARD.under(reading)) for name in ("human-2", "pso-2", "printed")]
    assert [training.pretraining_epochs for _, training in plans] == [50] * 3


def test_the_equations_are_each_budget_as_it_stands():
    for budget in (budget for some in BUDGETS.values() for budget in some.values()):
        reading = budget.sizes.read("equations")
        assert (reading.swarm, reading.tuned) == (budget.swarm, budget.tuned or budget.training)
        assert all(file_name(name, budget, reading) == name for name in METHODS)
    for name, budget in paper.BUDGETS.items():
        ours = paper.PsoMsda(budget.sizes.read("equations")).settings(name)
        assert (ours.swarm, ours.rates) == (budget.swarm, budget.rates)


@pytest.mark.parametrize("key", KEYS)
def test_each_key_changes_the_swarms_model(key):
    old = (default := SIZES.read("table3")).values[key]
    words = {"gaussian": "maskout", "sse": "ce", "gauss-newton": "printed", "sigmoid": "linear"}
    words |= {"objective": "none", "expert": 7}
    new = (
        words[old] if isinstance(old, str) else [old[0]] * 2 if isinstance(old, list) else type(old)(old / 2)
    )
    changed = SIZES.read("table3", [f"{key}={new}", *["ranges.noise=0.5,0.9"] * (new == "maskout")])
    assert changed.name.startswith("table3-")
    assert file_name("pso-2", STANDARD, changed) != file_name("pso-2", STANDARD, default)
    shared = key.startswith(("model", "ranges", "swarm")) or key.endswith("tuned_epochs")
    assert (file_name("human-1", STANDARD, changed) == "human-1") == shared


def test_the_budgets_retreat_leaves_the_names_of_stored_files_and_any_other_changes_them():
    def names(*changes):
        reading = SIZES.read("table3", ["model.first_cost=ce", *changes])
        return reading.name, file_name("pso-2", STANDARD, reading), file_name("random-2", STANDARD, reading)

    assert names()[:2] == names("swarm.retreat=0.75")[:2] == ("table3-c3d06550", "pso-2+b8088718")
    assert len({*names(), *names("swarm.retreat=none"), *names("swarm.retreat=0.5")}) == 9
    assert SIZES.read("table3", ["swarm.retreat=None"]).swarm.retreat is None


@pytest.mark.parametrize("command", [table2, table5])
def test_what_is_shown_reads_back_as_the_same_reading(command, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        command.main(["--reading", "equations", "--show-reading", "--out", str(tmp_path / "out")])
    (path := tmp_path / "mine.toml").write_text(capsys.readouterr().out, "utf-8-sig")
    sizes = SIZES if command is table2 else paper.BUDGETS["standard"].sizes
    assert sizes.read(str(path)) == sizes.read("equations")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("swarm.particle=3", "nearest is swarm.particles"),
        ("particles=3", "nearest is swarm.particles"),
        ("swarm.particles", "KEY=VALUE"),
        ("ranges.units=10,", "no space"),
        ("ranges.learning_rate=0,.1", "at each end a number"),
        ("swarm.particles=0", "nearest is 1"),
        ("swarm.particles=2.5", "nearest is 2"),
        ("swarm.particles=true", "whole number"),
        ("swarm.c1=nan", "a number"),
        ("swarm.rows=inf", "nearest is 1000000000"),
        ("swarm.fitness=objektive", "nearest is objective"),
        ("ranges.units=[30, 20]", r"nearest is \[20, 30\]"),
        ("ranges.units=30", "a pair"),
        ("model.noise_model=maskout", r"nearest is \[0.5, 0.99\]"),
        ("finetuning.learning_rate=0.1,0.2", "lip reading alone"),
    ],
)
def test_a_wrong_change_is_refused_with_the_nearest(change, message):
    with pytest.raises(UserError, match=message):
        SIZES.read("table3", [change])


@pytest.mark.parametrize(
    "content",
    [b"[swarm", b"\xff\xfe", b"swarm = 3", b"[swarm]\nc1 = 1\nC1 = 2", b"[swarm.c1]\na = 1", b"#" * 200_000],
)
def test_a_bad_file_is_named(tmp_path, content):
    (path := tmp_path / "mine.toml").write_bytes(content)
    with pytest.raises(UserError, match=r"mine\.toml"):
        SIZES.read(str(path))


def test_a_value_may_be_typed_in_several_ways():
    for text in (".5,.9", "[0.5, 0.9]", "5e-1,0.90"):
        assert SIZES.read("table3", [f"Ranges.Noise = {text}"]).swarm.ranges.noise == (0.5, 0.9)


@pytest.mark.parametrize(
    ("source", "message"), [("equation", "nearest is equations"), ("no.toml", "not exist"), (".", "a folder")]
)
def test_a_wrong_source_is_told_apart(source, message):
    with pytest.raises(UserError, match=message):
        SIZES.read(source)


def test_each_fitness_is_its_formula():
    X = np.random.default_rng(0).random((30, 6), "f")
    stack = Stack(hidden_units=(5, 4), noise_model="gaussian", epochs=2)
    model = StackedAutoencoder.of(stack, 0, "auto").fit(X)
    (W, V), (b, d), (c, e) = model.weights_, model.hidden_biases_, model.visible_biases_
    y = expit((h := expit(X @ W + b)) @ V + d)
    z = expit(y @ V.T + e)
    loss = -(h * np.log(z) + (1 - h) * np.log(1 - z)).sum(axis=1).mean()
    penalty = 0.125 * ((z * (1 - z)) @ V**2 * (y * (1 - y)) ** 2 * (V**2).sum(axis=0)).sum(axis=1).mean()
    expected = {"objective": loss + penalty, "reconstruction": loss, "per-input": (loss + penalty) / 5}
    expected["input-space"] = np.square(expit(z @ W.T + c) - X).sum(axis=1).mean()
    assert {name: paper_fitness(X, stack, 0, "auto", name) for name in expected} == pytest.approx(
        expected, 1e-4
    )


def test_a_random_pick_trains_nothing_and_lies_in_the_ranges():
    runner, swarm = Runner("auto"), SIZES.read("table3", ["swarm.fitness=none"]).swarm
    picks = [search(runner, np.eye(2), 2, swarm, seed)[0].settings for seed in range(50)]
    units = np.array([pick.hidden_units for pick in picks])
    assert runner.seconds == 0
    assert 1000 <= units.min() < 1100 < 2400 < units.max() <= 2500


def test_the_study_changes_one_thing_at_a_time():
    variants = study.variants(study.BUDGETS["standard"].sizes)
    for (start, change), reading in variants.items():
        before = variants[start, "as named"].values
        keys = {key for key in KEYS if reading.values[key] != before[key]}
        others = {key for key in keys if not key.startswith("ranges")}
        assert len(others) == (change != "as named" and "ranges" not in change)
        assert bool(keys - others) == change.endswith(("noise", "ranges"))
    assert len(variants) == 16


def test_the_finding_names_what_decides():
    noise = np.random.default_rng(0).normal(size=(16, 3, 5)) / 100
    variants = study.variants(study.BUDGETS["standard"].sizes)
    errors = {
        v: dict(zip(study.SIDES, (3 + n).tolist(), strict=True)) for v, n in zip(variants, noise, strict=True)
    }
    errors["equations", "narrow ranges"]["swarm"] = [2, 2.01, 1.99, 2.02, np.nan]
    errors["table3", "fitness per-input"]["swarm"][:4] = [90] * 4
    made = study.table(errors, "mnist", "standard")
    assert "beats the random pick are 1 of 15, namely *equations: narrow ranges*" in made.details["finding"]
    assert "points, are 1 of 13, namely *equations: narrow ranges* (-" in made.details["finding"]
    assert "ahead of the expert under 1 of 15, namely *equations: narrow ranges*" in made.details["finding"]
    assert "Under 2 of 16 readings, its pick fails" in made.details["finding"]
    assert "overlap" not in made.details["finding"]
    assert "failed, 4 of 5 failed" not in made.markdown
    assert [cell.reason for cell in made.cells if cell.reason] == ["4 of 5 failed", "1 of 5 failed"]

    errors["table3", "wide ranges"]["swarm"] = [9, 30, 50, 20, 41]
    errors["equations", "gaussian noise"]["swarm"] = [9, 30, 50, 20, 41]
    finding = study.table(errors, "mnist", "standard").details["finding"]
    assert "most under *table3: wide ranges*, with 30.00%" in finding
    assert "overlap, as 1 of the rows" in finding


def write_study(out, best, others=3.0, dataset="mnist"):
    """A study in which the swarm errs least under ``best``, and the random pick less still under another."""
    variants = study.variants(study.BUDGETS["standard"].sizes)
    noise = np.random.default_rng(0).normal(size=(len(variants), 3, 5)) / 100
    errors = {
        v: dict(zip(study.SIDES, (others + n).tolist(), strict=True))
        for v, n in zip(variants, noise, strict=True)
    }
    errors["table3", "wide ranges"]["random"] = [1, 1.1, 1.2, 1, 1]
    if best:
        errors[best]["swarm"] = [2, 2.1, 2.2, 2, 2]
    provenance = read_table(Path(__file__).parents[2] / "results/sui2017/table2.json").provenance
    study.table(errors, dataset, "standard").write(out / "sui2017/readings", provenance)


@pytest.mark.parametrize(
    ("best", "expected"),
    [
        (("table3", "as named"), {}),
        (("table3", "cross-entropy first"), {"model.first_cost": "ce"}),
        (("table3", "four times the particles"), {"swarm.particles": 40}),
        (("table3", "wide ranges"), {"ranges.units": [100, 3000], "ranges.noise": [0.05, 1.5]}),
        (("equations", "narrow ranges"), {"ranges.units": [1000, 2500], "model.noise_model": "maskout"}),
    ],
)
def test_the_kindest_reading_has_table_2s_sizes_and_the_experts_epochs(best, expected, tmp_path, capsys):
    write_study(tmp_path, best)
    with pytest.raises(SystemExit):
        table2.main(["--reading", "Kindest", "--set", "swarm.c1=1", "--out", str(tmp_path), "--show-reading"])
    shown = tomllib.loads(capsys.readouterr().out)
    values = {f"{section}.{key}": value for section, keys in shown.items() for key, value in keys.items()}
    always = {"pretraining.tuned_epochs": "expert", "pretraining.epochs": 50, "swarm.c1": 1}
    assert values == values | always | expected


def test_the_kindest_reading_needs_a_study_that_has_one(tmp_path, capsys):
    flags = ["--reading", "kindest", "--out", str(tmp_path)]
    assert table2.main(flags) == 2
    assert "python -m reproduction.readings first" in capsys.readouterr().err
    write_study(tmp_path, None, others=90)
    assert table2.main(flags) == 2
    assert "too few trainings succeeded" in capsys.readouterr().err
    write_study(tmp_path, ("table3", "as named"), dataset="digits")
    assert table2.main(flags) == 2
    assert "a study on digits, which chooses for no other data" in capsys.readouterr().err
    shutil.copy(Path(__file__).parents[2] / "results/sui2017/table2.json", tmp_path / "sui2017/readings.json")
    assert table2.main(flags) == 2
    assert "not a study of readings" in capsys.readouterr().err
    assert table2.main(["--reading", "kindst", "--out", str(tmp_path)]) == 2
    assert "The nearest is kindest" in capsys.readouterr().err


def test_a_changed_reading_is_described_from_the_one_in_its_name(tmp_path):
    flags = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--models", "human-1"]
    assert table2.main([*flags, "--reading", "Equations", "--set", "swarm.c1=1", "--out", str(tmp_path)]) == 0
    [path] = tmp_path.glob("sui2017/table2+equations-*.md")
    assert "This reading is `equations` with `swarm.c1=1.0`.\n" in path.read_text("utf-8")


@pytest.mark.parametrize("command", [readings, ablation, swarm_ablation])
def test_a_study_on_digits_replaces_none_of_mnist(command, tmp_path, capsys):
    name = command.__name__.rpartition(".")[2]
    write_study(tmp_path, ("table3", "cross-entropy first"))
    before = (tmp_path / "sui2017/readings.json").replace(tmp_path / f"sui2017/{name}.json").read_bytes()
    flags = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--out", str(tmp_path)]
    assert command.main(flags) == 0
    assert (tmp_path / f"sui2017/{name}.json").read_bytes() == before
    assert read_table(tmp_path / f"sui2017/{name}+digits.json").dataset == "digits"
    if command is readings:
        assert "(readings+digits.png)" in (tmp_path / "sui2017/readings+digits.md").read_text("utf-8")
        assert (tmp_path / "sui2017/readings+digits.png").exists()
        for data, title in (("digits", "scikit-learn's 8×8 digits (substitute"), ("mnist", "MNIST")):
            with pytest.raises(SystemExit):
                table2.main([*flags, "--dataset", data, "--reading", "kindest", "--show-reading"])
            assert f"validation rows of {title}" in capsys.readouterr().err


def test_a_change_to_the_other_named_reading_is_described_from_it_everywhere(tmp_path):
    write_study(tmp_path, ("equations", "four times the particles"))
    flags = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--models", "pso-1"]
    flags += ["--reading", "kindest", "--set", "Swarm.Particles=2", "--out", str(tmp_path)]
    assert table2.main(flags) == 0
    [path] = tmp_path.glob("sui2017/table2+equations-*.json")
    assert read_table(path).provenance.command.lower().count("swarm.particles") == 1
    assert "`equations` with `swarm.particles=2`." in path.with_suffix(".md").read_text("utf-8")
    assert claims.main([str(tmp_path)]) == 0
    assert "(swarm.particles=2)" in (tmp_path / "README.md").read_text("utf-8")


def test_a_run_under_the_kindest_reading_is_described_and_repeats_without_the_study(tmp_path):
    write_study(first := tmp_path / "first", ("table3", "four times the particles"))
    flags = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--models", "pso-1"]
    assert table2.main([*flags, "--reading", "kindest", "--out", str(first)]) == 0
    [path] = first.glob("sui2017/table2+table3-*.json")
    about = (
        "`swarm.particles=12`. The kindest of 16 readings is `table3: four times the particles`, by the study"
    )
    assert about in path.with_suffix(".md").read_text("utf-8")
    assert claims.main([str(first)]) == 0
    assert "(swarm.particles=12)" in (first / "README.md").read_text("utf-8")
    command = shlex.split(read_table(path).provenance.command)[3:]
    assert table2.main([str(tmp_path) if word == "OUT" else word for word in command]) == 0
    assert read_table(tmp_path / "sui2017" / path.name).cells == read_table(path).cells


def test_the_study_runs(tmp_path):
    assert readings.main(["--dataset", "digits", "--budget", "smoke", "--out", str(tmp_path)]) == 0
    errors = json.loads((tmp_path / "sui2017/readings.json").read_bytes())["details"]["errors"]
    assert errors["table3: as named"]["random"] == errors["table3: fitness per-input"]["random"]
    assert errors["table3: as named"]["expert"] == errors["equations: gaussian noise"]["expert"]
    assert errors["table3: as named"]["expert"] != errors["table3: cross-entropy first"]["expert"]
    assert (tmp_path / "sui2017/readings.png").exists()

    # A stopped run goes on from its whole seeds, on any machine.
    shutil.rmtree(tmp_path / ".cache")
    first, second = sorted(tmp_path.glob("sui2017/readings/digits-smoke/*.json"))
    kept = first.read_bytes()
    second.unlink()
    assert readings.main(["--dataset", "digits", "--budget", "smoke", "--out", str(tmp_path), "--keep"]) == 0
    assert json.loads((tmp_path / "sui2017/readings.json").read_bytes())["details"]["errors"] == errors
    assert first.read_bytes() == kept
