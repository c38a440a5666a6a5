import json
import re
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import spearmanr

from reproduction import ablation, compare, cost_study, regenerate, search_study, swarm_ablation
from reproduction.cli import invocation
from reproduction.cli import regenerate as planner
from reproduction.datasets.mnist import load_digits
from reproduction.datasets.pmlb import RawTable
from reproduction.experiments.catalogue import read_table, tables_in
from reproduction.experiments.mnist.ablations import summary
from reproduction.experiments.speed.registry import PARTS
from reproduction.running.pools import Pool


def test_every_listed_command_exists():
    listing = subprocess.check_output([sys.executable, "-m", "reproduction"], text=True)
    names = [line.split()[2] for line in listing.splitlines()[1:]]
    assert "reproduction.table2" in names
    assert all(find_spec(name) for name in names)


def test_the_cost_study_on_real_data(real_data, tmp_path):
    flags = [
        "--datasets",
        "mushrooms",
        "--budget",
        "smoke",
        "--data-dir",
        str(real_data),
        "--out",
        str(tmp_path),
    ]
    assert cost_study.main(flags) == 0
    cells = json.loads((tmp_path / "amaral2013/table3.json").read_bytes())["cells"]
    ran = {cell["column"]: cell for cell in cells if cell["verdict"] == "new"}
    assert {(cell["row"], len(cell["runs"])) for cell in ran.values()} == {("mushrooms", 3)}
    assert len(ran) == 8
    assert ran["DAE/EXP"]["value"] < 5


def test_the_cost_study_has_one_track(tmp_path, capsys):
    assert cost_study.main(["--track", "improved", "--out", str(tmp_path)]) == 2
    assert "no improved track" in capsys.readouterr().err


def test_the_search_study_gives_each_search_the_same_budget(tmp_path):
    pytest.importorskip("optuna")
    assert search_study.main(["--datasets", "digits", "--budget", "smoke", "--out", str(tmp_path)]) == 0
    methods, fitness = (
        json.loads((tmp_path / f"search/{n}.json").read_bytes()) for n in ("methods", "fitness")
    )
    searches, limit = methods["details"]["searches"]["digits"], methods["details"]["settings"]["seconds"]
    assert set(searches) == {"swarm", "algorithm1", "random", "tpe"}
    assert all(limit / 2 < run["spent"][-1] <= limit for runs in searches.values() for run in runs)
    # The three that use the probe start from the same stack.
    assert len({searches[method][0]["fitness"][0] for method in ("swarm", "random", "tpe")}) == 1
    stacks = fitness["details"]["stacks"]["digits"]
    expected = spearmanr([s["labelled"] for s in stacks], [np.mean(s["errors"]) for s in stacks]).statistic
    assert fitness["cells"][0]["value"] == pytest.approx(expected)
    assert len(list(tmp_path.glob("search/*.png"))) == 2


def test_the_ablation_trains_each_reading_at_each_rate(tmp_path):
    assert (
        ablation.main(["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--out", str(tmp_path)])
        == 0
    )
    cells = json.loads((tmp_path / "sui2017/ablation.json").read_bytes())["cells"]
    probes = {cell["row"]: tuple(cell["runs"]) for cell in cells if cell["column"] == "Linear probe"}
    assert len(probes) == 9
    assert len({runs for row, runs in probes.items() if row.endswith("0.2")}) == 4


def test_the_swarms_moves_lower_its_fitness(tmp_path):
    flags = ["--dataset", "digits", "--budget", "smoke", "--jobs", "1", "--out", str(tmp_path)]
    assert swarm_ablation.main(flags) == 0
    table = json.loads((tmp_path / "sui2017/swarm_ablation.json").read_bytes())
    assert [len(cell["runs"]) for cell in table["cells"]] == [2] * 9
    fitness = [mean["fitness"] for mean in table["details"]["means"].values()]
    assert all(moved < before for before, moved in zip(fitness[1::3], fitness[2::3], strict=True))
    words = summary(read_table(tmp_path / "sui2017/swarm_ablation.json"))
    assert "substitute data" in words
    assert re.search(rf"{table['cells'][2]['value']:.2f} +\| the least noise", words)


def test_regenerate_says_how_long_it_takes_and_stops_at_a_failure(tmp_path, capsys, monkeypatch):
    pytest.importorskip("optuna")
    calls = []

    def command(name):
        return SimpleNamespace(main=lambda words: calls.append((name, words)) or 2 * name.endswith("table5"))

    monkeypatch.setattr(planner, "import_module", command)
    assert regenerate.main(["--dry-run"]) == 0
    listed, messages = (text.splitlines() for text in capsys.readouterr())
    assert " h on two cores" in messages[0]
    assert listed[-1].split()[2:] == ["reproduction.claims", "runs"]
    assert all(find_spec(line.split()[2]) for line in listed)
    assert not calls
    after_the_study = listed[[line.split()[2] for line in listed].index("reproduction.readings") + 1 :]
    for seed, line in enumerate(after_the_study[:3]):
        assert f"--reading kindest --keep --models pso-2 --seed {seed}" in line

    assert regenerate.main(["--out", str(tmp_path), "--seed", "5", "--budget", "quick"]) == 2
    assert calls[0] == (
        "reproduction.table2",
        f"--out {tmp_path} --budget quick --track both --seed 5".split(),
    )
    assert [words[7] for _, words in calls if "--models" in words] == ["6", "7"] * 3
    assert calls[-1][0] == "reproduction.table5"


def test_regenerate_writes_every_table_and_the_report(tmp_path, monkeypatch):
    pytest.importorskip("optuna")
    digits = load_digits()
    monkeypatch.setattr("reproduction.cli.mnist.load_mnist", lambda folder: digits)
    monkeypatch.setattr("reproduction.cli.studies.load", lambda name, folder: replace(digits, name=name))
    monkeypatch.setattr("reproduction.cli.studies.load_mnist", lambda folder: digits)
    table = RawTable("digits", *digits.train, classes=True)
    monkeypatch.setattr("reproduction.cli.studies.load_tables", lambda folder: [table])
    monkeypatch.setattr(invocation, "LocalPool", lambda *given: Pool())
    monkeypatch.setattr("reproduction.cli.bench.PARTS", {"lbptop": PARTS["lbptop"]})  # the others are below
    assert regenerate.main(["--budget", "smoke", "--out", str(tmp_path)]) == 0
    committed = {
        name for name in tables_in(Path(__file__).parents[2] / "results") if "lipreading" not in name
    }
    assert committed - set(tables_in(tmp_path)) <= {"sui2017/table1"}
    assert len(read_table(tmp_path / "sui2017/table2.json").figures["pso-3"].runs) == 3
    assert "at the smoke budget" in (tmp_path / "README.md").read_text("utf-8")
    assert compare.main(["--audit", "--committed", str(tmp_path)]) == 0
