import json

import pytensor
import pytest

from reproduction import bench
from reproduction.experiments.speed.registry import PARTS
from reproduction.models.backends import has_gpu


def test_the_benchmark_keeps_the_parts_it_does_not_measure_again(tmp_path, capsys, monkeypatch):
    # This wins over the empty folders in which two parts would compile everything again.
    monkeypatch.setenv("PYTENSOR_FLAGS", f"compiledir={pytensor.config.compiledir}")
    for parts in (["lbptop", "race", "waiting", "overhead"], ["steps", "scaling", "agreement"]):
        assert (
            bench.main(["--budget", "smoke", "--jobs", "1", "--out", str(tmp_path), "--parts", *parts]) == 0
        )
    parts = json.loads((tmp_path / "bench.json").read_bytes())["parts"]
    assert set(parts) == set(PARTS) - {"gpu"}
    assert [case["step"] for case in parts["steps"]["cases"]] == ["mDAE", "mDAE, trained", "fine-tuning"]
    assert [case["rows"] for case in parts["scaling"]["cases"]] == [500, 5000]
    assert "c in products" in capsys.readouterr().out


def test_the_benchmark_replaces_only_its_own_table_in_a_page(tmp_path, capsys):
    text = "# Speed\n\n## LBP-TOP\n\nWords.\n\n{}\n\nMore.\n\n## Waiting\n\n| other |\n"
    (page := tmp_path / "page.md").write_text(text.format("| old |\n| old |"))
    flags = ["--budget", "smoke", "--parts", "lbptop", "--out", str(tmp_path), "--page", str(page)]
    assert bench.main(flags) == 0
    assert page.read_text("utf-8") == text.format(capsys.readouterr().out.split("\n\n")[1])


def test_the_benchmark_leaves_a_foreign_file_alone(tmp_path, capsys):
    (tmp_path / "bench.json").write_text("[1]")
    assert bench.main(["--budget", "smoke", "--out", str(tmp_path)]) == 2
    assert "bench.json is not a benchmark file" in capsys.readouterr().err
    assert (tmp_path / "bench.json").read_text() == "[1]"


@pytest.mark.skipif(has_gpu(), reason="there is a GPU")
@pytest.mark.parametrize("flags", [["--gpu"], ["--parts", "gpu"]])
def test_the_gpu_check_does_not_pass_on_a_cpu(tmp_path, capsys, flags):
    assert bench.main([*flags, "--out", str(tmp_path)]) == 2
    assert "no GPU" in capsys.readouterr().err
