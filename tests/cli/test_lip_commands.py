import json
import shutil
from importlib.resources import files

import cv2
import numpy as np
import pandas as pd
import pytest

from reproduction import ouluvs_loso, table1, table5
from reproduction.experiments.lips.registry import methods
from reproduction.learning.lips import procedure
from reproduction.models.lips import layers

#: The convolutional reader is slow to compile, and has tests of its own.
METHODS = {name: method for name, method in methods().items() if "reader" not in name}
DEMO = ["--corpus", "demo", "--budget", "smoke", "--methods", *METHODS]


def read(path):
    return json.loads(path.read_bytes())


def test_table_1_is_the_printed_one(tmp_path):
    assert table1.main(["--out", str(tmp_path)]) == 0
    as_printed = files("paper_tables") / "sui2017/table1.csv"
    assert (tmp_path / "sui2017/table1.csv").read_bytes() == as_printed.read_bytes()


def test_with_no_data_the_default_command_names_the_source_and_the_demo(tmp_path, capsys):
    assert ouluvs_loso.main(["--out", str(tmp_path)]) == 2
    message = capsys.readouterr().err
    assert "University of Oulu" in message
    assert "--corpus demo" in message


def test_table_5_without_ouluvs_shows_no_figure_as_ours(tmp_path):
    assert table5.main(["--out", str(tmp_path)]) == 0
    cells = read(tmp_path / "sui2017/table5.json")["cells"]
    assert [cell["verdict"] for cell in cells] == ["not run"] * 4
    assert [cell["value"] for cell in cells] == [None] * 4
    assert "67.3" not in (tmp_path / "sui2017/table5.csv").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    out = tmp_path_factory.mktemp("demo")
    assert ouluvs_loso.main([*DEMO, "--out", str(out)]) == 0
    return out


def test_the_demo_is_labelled_and_its_figures_fit_together(demo):
    document = read(demo / "lipreading/demo.json")
    assert document["details"]["synthetic"]
    assert "Synthetic" in (demo / "lipreading/demo.md").read_text(encoding="utf-8")
    for cell in document["cells"]:
        confusion = np.array(document["details"]["confusion"][cell["row"]])
        assert cell["value"] == pytest.approx(100 * confusion.trace() / confusion.sum())
        assert len(cell["runs"]) == len(document["details"]["speakers"])
    values = {cell["id"]: cell["value"] for cell in document["cells"]}
    pooled, msda = values["pooled"], values["msda"]
    assert min(values["segmented"], values["zhao"], values["tsrvf"]) > 70
    assert [cell["track"] for cell in document["cells"]] == [method.track for method in METHODS.values()]
    clips = pd.read_csv(demo / "lipreading/demo_predictions.csv")
    assert values == pytest.approx({name: 100 * (clips[name] == clips.label).mean() for name in values})
    assert document["details"]["msda_minus_svm"]["difference"] == pytest.approx(msda - pooled)


def test_a_table_built_speaker_by_speaker_is_the_whole_one(demo, tmp_path, capsys):
    flags, folder = [*DEMO, "--out", str(tmp_path)], tmp_path / "lipreading"
    whole = read(demo / "lipreading/demo.json")
    speakers = whole["details"]["speakers"]
    shutil.copytree(demo / ".cache", tmp_path / ".cache")

    assert ouluvs_loso.main([*flags, "--speakers", "nobody"]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert f"has no nobody. It has {speakers[0]}" in line

    assert ouluvs_loso.main([*flags, "--speakers", speakers[3], speakers[1]]) == 0
    shown, said = capsys.readouterr()
    assert [name for name in speakers if f"| {name} " in shown] == [speakers[1], speakers[3]]
    assert "Synthetic" in shown
    assert f"lacks {speakers[0]}, {speakers[2]}, {speakers[4]}" in said
    assert not (folder / "demo.json").exists()

    assert ouluvs_loso.main([*flags, "--keep"]) == 0
    assert f"{4 * len(METHODS)} models on demo" in capsys.readouterr().err
    joined = read(folder / "demo.json")
    assert (joined["cells"], joined["details"]) == (whole["cells"], whole["details"])
    # A task is stored by its data and settings, so the parts asked for the whole run's tasks and no other.
    stored = [{path.name for path in (out / ".cache/tasks").rglob("*")} for out in (demo, tmp_path)]
    assert stored[0] == stored[1] != set()


def untrained(X, known, classes, settings, *rest) -> list[np.ndarray]:
    return [np.zeros(shape, "f") for shape in layers.shapes(settings.widths, classes)]


def test_ouluvs_from_video_files_to_table_5(tmp_path, capsys, monkeypatch):
    rng = np.random.default_rng(0)
    for speaker in ("P001", "P002", "P003"):
        for name in ("Hello1", "Hello2", "Hello3", "Thank1", "Thank3", "Thank4", "Thank2"):
            path = tmp_path / "data" / speaker / name / f"{name}.avi"
            path.parent.mkdir(parents=True)
            writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 25, (80, 60))
            for _ in range(8):  # upright stripes for one phrase, and level ones for the other
                stripes = rng.integers(
                    256, size=(1, 80, 1) if "Hello" in name else (60, 1, 1), dtype=np.uint8
                )
                writer.write(np.ascontiguousarray(np.broadcast_to(stripes, (60, 80, 3))))
            writer.release()
    path.write_bytes(b"")
    flags = [
        "--data-dir",
        str(tmp_path / "data"),
        "--out",
        str(tmp_path),
        "--budget",
        "smoke",
        "--mouth",
        "cropped",
    ]

    assert ouluvs_loso.main(flags) == 2
    assert "P003/Thank2/Thank2.avi" in capsys.readouterr().err
    assert not list(tmp_path.glob(".cache/tasks/*"))

    assert ouluvs_loso.main([*flags, "--skip-bad"]) == 0
    assert list(read(tmp_path / "lipreading/ouluvs.json")["details"]["skipped"]) == ["P003/Thank2/Thank2.avi"]
    baseline, *_, proposed = rows = read(tmp_path / "sui2017/table5.json")["cells"]
    dependent = read(tmp_path / "lipreading/ouluvs-dependent.json")["cells"]
    assert [cell["id"] for cell in dependent] == ["tsrvf", "unaligned"]
    assert (rows[2]["runs"], rows[2]["published"]) == (dependent[0]["runs"], 70.6)
    assert [len(cell["runs"]) for cell in rows] == [3] * 4
    assert (baseline["value"], baseline["published"], proposed["published"]) == (100, 62.4, 67.3)
    assert proposed["verdict"] == "not comparable"

    # These networks are silent, so no graph is compiled, and the LBP-TOP classifier decides.
    monkeypatch.setattr(procedure, "network", untrained)
    assert (
        ouluvs_loso.main([*flags, "--skip-bad", "--jobs", "1", "--methods", "reader", "reader_linear"]) == 0
    )
    *paper, baseline, proposed = read(tmp_path / "sui2017/table5.json")["cells"]
    assert [cell["value"] for cell in paper] == [None] * 4
    assert (baseline["track"], baseline["value"], proposed["published"]) == ("improved", 100, 67.3)

    shutil.rmtree(tmp_path / ".cache/tasks")
    assert ouluvs_loso.main([*flags, "--skip-bad", "--keep"]) == 0
    both = read(tmp_path / "sui2017/table5.json")["cells"]
    assert (both[0]["value"], both[-2:]) == (100, [baseline, proposed])
    assert not list(tmp_path.glob(".cache/tasks/*"))


def test_the_table_tells_of_a_stack_that_stands_in_for_the_swarms_best(tmp_path):
    flags = ["--corpus", "demo", "--budget", "smoke", "--methods", "msda", "--out", str(tmp_path), "--keep"]
    assert ouluvs_loso.main(flags) == 0
    assert "stands in" not in (page := tmp_path / "lipreading/demo.md").read_text("utf-8")
    folds = sorted(tmp_path.glob("lipreading/models/*/msda*.json"))
    text = folds[0].read_text("utf-8")
    folds[0].write_text(text.replace('"rejected": 0', '"rejected": 3'), "utf-8")
    assert ouluvs_loso.main(flags) == 0
    assert f"In 1 of {len(folds)} folds of PSO-mSDA, clip mean, the swarm's best" in page.read_text("utf-8")
