import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from reproduction import bench, cost_study
from reproduction.benchmark import peers, race, steps
from reproduction.models.backends import has_gpu, resolve_backend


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


def test_the_benchmark_keeps_the_parts_it_does_not_measure_again(tmp_path, capsys):
    for parts in (["lbptop", "race"], ["steps", "scaling", "agreement"]):
        assert (
            bench.main(["--budget", "smoke", "--jobs", "1", "--out", str(tmp_path), "--parts", *parts]) == 0
        )
    parts = json.loads((tmp_path / "bench.json").read_bytes())["parts"]
    assert {"lbptop", "race", "steps", "scaling"} <= set(parts)
    assert [case["weights"] for case in parts["steps"]["cases"]] == ["fresh", "trained"]
    assert [case["rows"] for case in parts["scaling"]["cases"]] == [500, 5000]
    assert "Products, ms" in capsys.readouterr().out


def test_the_benchmark_leaves_a_foreign_file_alone(tmp_path, capsys):
    (tmp_path / "bench.json").write_text("[1]")
    assert bench.main(["--budget", "smoke", "--out", str(tmp_path)]) == 2
    assert "bench.json is not a benchmark file" in capsys.readouterr().err
    assert (tmp_path / "bench.json").read_text() == "[1]"


@pytest.mark.skipif(has_gpu(), reason="there is a GPU")
def test_the_gpu_check_does_not_pass_on_a_cpu(tmp_path, capsys):
    assert bench.main(["--gpu", "--out", str(tmp_path)]) == 2
    assert "no GPU" in capsys.readouterr().err


def test_the_pytorch_peer_takes_the_same_step():
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    X, *layer = (rng.random(shape, dtype=np.float32) for shape in [(10, 6), (6, 4), 4, 6])
    theirs = peers.pytorch(10, steps.NOISE, steps.RATE, compiled=False)(X, layer)
    for ours, expected in zip(steps.later_epoch(resolve_backend("auto"), 10, X, layer), theirs, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_the_race_takes_each_kinds_fastest_setting():
    curves = [
        {"kind": "mdae", "seconds": [2, 4, 6], "errors": [5.5, 5.2, 4.0]},
        {"kind": "dae", "seconds": [1, 2, 3], "errors": [9.0, 6.0, 5.0]},
        {"kind": "dae", "seconds": [1, 2], "errors": [5.3, 5.8]},
    ]
    assert [tuple(goal.values()) for goal in race.goals(curves)] == [(5.4, 4, 1), (5.2, 4, 3), (5, 6, 3)]
