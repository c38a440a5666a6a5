import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest

from reproduction import compare, table2, table3, table4
from reproduction.cli import invocation
from reproduction.datasets.mnist import load_digits
from reproduction.errors import UserError
from reproduction.experiments.catalogue import report
from reproduction.experiments.mnist.budgets import BUDGETS
from reproduction.report.tables import printed

SMOKE = ["--dataset", "digits", "--budget", "smoke"]
RECORD = ("table2.csv", "table2.md")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert table2.main([*SMOKE, "--out", str(out), "--jobs", "2"]) == 0
    return out


def tables(out):
    details = json.loads((out / "sui2017/table2.json").read_bytes())["details"]
    return details, *((out / "sui2017" / name).read_bytes() for name in RECORD)


def stored(out):
    return {path: path.stat().st_mtime_ns for path in out.glob(".cache/tasks/[!.]*.npz")}


def test_the_files_have_the_documented_form(finished):
    grid = [line.split(",") for line in (finished / "sui2017/table2.csv").read_text().splitlines()]
    assert grid[0] == printed("sui2017", 2)[0]
    assert [row[0] for row in grid[1:]] == ["1", "2", "3"]
    assert grid[3][1] == "-"
    text = (finished / "sui2017/table2.json").read_text(encoding="utf-8")
    document = json.loads(text)
    assert (document["format_version"], document["dataset"], document["budget"]) == (2, "digits", "smoke")
    assert {"command", "commit", "seeds", "versions", "backend", "hardware"} < set(document["provenance"])
    assert str(finished) not in text
    assert [cell["published"] for cell in document["cells"]] == [1.37, 1.43, 1.37, 1.30, None, 1.45]
    for cell in filter(lambda cell: cell["published"], document["cells"]):
        assert cell["low"] < cell["value"] < cell["high"]
        assert cell["verdict"] == "not comparable"
        assert grid[int(cell["row"])][grid[0].index(cell["column"])] == f"{cell['value']:.2f}"
    assert "substitute data" in (finished / "sui2017/table2.md").read_text(encoding="utf-8")
    assert len(list(finished.glob("sui2017/*.png"))) == 2


def test_a_second_run_trains_only_what_was_damaged(finished, capsys):
    before, expected = stored(finished), tables(finished)
    damaged = next(iter(before))
    damaged.write_bytes(damaged.read_bytes()[:100])
    assert table2.main([*SMOKE, "--out", str(finished)]) == 0
    assert {path for path, written in stored(finished).items() if written != before[path]} == {damaged}
    assert tables(finished) == expected
    captured = capsys.readouterr()
    assert "Published" in captured.out
    assert "\r" not in captured.err


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_an_interrupted_run_goes_on_to_the_same_table(finished, tmp_path, stop):
    flags = [*SMOKE, "--out", str(tmp_path), "--jobs", "1"]
    # A shell's background job starts with Ctrl-C ignored; one at a terminal does not.
    script = (
        "import signal, runpy; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "runpy.run_module('reproduction.table2', run_name='__main__')"
    )
    process = subprocess.Popen([sys.executable, "-c", script, *flags], stderr=subprocess.PIPE, text=True)
    while not stored(tmp_path) and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(getattr(signal, stop))
    _, messages = process.communicate(timeout=120)  # the pipe closes only when the workers are gone too
    kept = stored(tmp_path)
    assert 0 < len(kept) < len(stored(finished))
    assert "Traceback" not in messages
    assert stop == "SIGKILL" or (process.returncode == 130 and "Finished work is kept" in messages)

    assert table2.main(flags) == 0
    assert stored(tmp_path).items() > kept.items()
    assert tables(tmp_path) == tables(finished)


def test_bad_flags_get_one_message(tmp_path, capsys):
    (tmp_path / "file").touch()
    for flags, message in [
        ([*SMOKE, "--out", tmp_path / "file/out"], "Cannot write to"),
        (["--data-dir", tmp_path, "--out", tmp_path], "train-images-idx3-ubyte.gz is neither in"),
        (["--data-dir", tmp_path / "none", "--out", tmp_path], "is not a folder"),
    ]:
        assert table2.main(list(map(str, flags))) == 2
        [line] = capsys.readouterr().err.splitlines()
        assert message in line


def cells(out, number):
    return json.loads((out / f"sui2017/table{number}.json").read_bytes())["cells"]


def test_kept_models_stand_beside_another_track_and_seed(finished, tmp_path):
    shutil.copytree(finished / "sui2017", tmp_path / "sui2017")
    flags = [*SMOKE, "--out", str(tmp_path)]
    assert table2.main([*flags, "--track", "improved", "--keep"]) == 0
    assert (tmp_path / "sui2017/table2.csv").read_bytes() == (finished / "sui2017/table2.csv").read_bytes()
    improved = cells(tmp_path, 2)[6:]
    assert [(cell["row"], cell["track"]) for cell in improved] == [
        (row, "improved") for row in (*"123", "searched")
    ]
    assert all(cell["value"] < 20 for cell in improved)
    chosen = [model["settings"] for model in tables(tmp_path)[0]["models"] if "improved-" in model["name"]]
    assert [{len(member["hidden_units"]) for member in one["members"]} for one in chosen] == [{1}, {2}, {3}]

    assert table2.main([*flags, "--models", "human-1", "--seed", "1"]) == 0
    assert (tmp_path / "sui2017/table2.csv").read_text().splitlines()[2] == "2,not run,not run"
    runs = [cells(out, 2)[0]["value"] for out in (finished, tmp_path)]
    shutil.rmtree(tmp_path / ".cache")
    assert table2.main([*flags, "--keep"]) == 0
    assert not stored(tmp_path)
    human = cells(tmp_path, 2)[0]
    assert (human["runs"], human["value"]) == (runs, pytest.approx(sum(runs) / 2))
    assert cells(tmp_path, 2)[6:] == improved


def test_the_report_times_kept_models_by_their_own_processor(finished, tmp_path):
    shutil.copytree(finished / "sui2017", tmp_path / "sui2017")
    for path in (tmp_path / "sui2017/models/digits-smoke").glob("*.json"):
        record = json.loads(path.read_bytes())
        record["provenance"]["hardware"]["processor"] = "Abacus" if "pso" in path.name else "Slide rule"
        path.write_text(json.dumps(record))
    assert table2.main([*SMOKE, "--keep", "--out", str(tmp_path)]) == 0
    assert "| Abacus and Slide rule " in report(tmp_path)[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [({"data_checksum": ""}, "other data"), ({"format_version": 2}, "version"), ({"outcome": {}}, "missing")],
)
def test_a_record_that_cannot_be_kept_is_named(finished, tmp_path, capsys, change, message):
    shutil.copytree(finished / "sui2017", tmp_path / "sui2017")
    path = tmp_path / "sui2017/models/digits-smoke/pso-2+table3-seed0.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    assert table2.main([*SMOKE, "--keep", "--out", str(tmp_path)]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert "pso-2+table3-seed0.json" in line
    assert message in line


def test_tables_3_and_4_share_the_models_of_table_2(finished, tmp_path):
    shutil.copytree(finished / "sui2017", tmp_path / "sui2017")
    for number, command in ((3, table3), (4, table4)):
        assert command.main([*SMOKE, "--keep", "--out", str(tmp_path)]) == 0
        ours = list(csv.reader((tmp_path / f"sui2017/table{number}.csv").read_text().splitlines()))
        assert [ours[0], *(row[0] for row in ours)] == [
            (grid := printed("sui2017", number))[0],
            *(r[0] for r in grid),
        ]
        assert all(cell["value"] is not None for cell in cells(tmp_path, number))
    human1, human2, _, pso2, *_ = (cell["value"] for cell in cells(finished, 2))
    assert [cell["value"] for cell in cells(tmp_path, 4)[5:8]] == [human1, human2, pso2]
    assert cells(tmp_path, 3)[0]["value"] == human1
    assert max(cells(tmp_path, 4)[row]["value"] for row in (0, 4)) < 10  # the SVM and the mLDAE


def test_real_mnist(real_data, tmp_path):
    assert table2.main(["--budget", "smoke", "--data-dir", str(real_data), "--out", str(tmp_path)]) == 0
    cells = json.loads((tmp_path / "sui2017/table2.json").read_bytes())["cells"]
    assert {cell["reason"] for cell in cells if cell["published"]} == {"reduced budget"}
    assert cells[0]["value"] < 50


def test_no_reading_replaces_anothers_files_and_the_experts_are_shared(finished, tmp_path, capsys):
    shutil.copytree(finished / "sui2017", folder := tmp_path / "sui2017")
    flags, before = [*SMOKE, "--keep", "--out", str(tmp_path)], tables(finished)
    assert table2.main([*flags, "--reading", "equations"]) == 0
    assert "equations: pso-1, pso-2, pso-3, on" in capsys.readouterr().err
    (tmp_path / "Mine.v2.toml").write_text("[swarm]\nfitness = 'input-space'")
    for more in ([], ["--set", "swarm.c1=1"]):
        assert (
            table2.main([*flags, "--models", "pso-1", "--reading", str(tmp_path / "Mine.v2.toml"), *more])
            == 0
        )
    assert tables(tmp_path) == before
    first, second = (json.loads(path.read_bytes()) for path in folder.glob("table2+mine-v2-*.json"))
    assert {one["provenance"]["reading"]["values"]["swarm.c1"] for one in (first, second)} == {1, 2}
    assert "--reading table3 --set swarm.fitness=input-space" in first["provenance"]["command"]
    assert [cell["id"] for cell in first["cells"] if cell["value"]] == [
        "human-1",
        "human-2",
        "pso-1",
        "random-2",
    ]
    assert "q = " in (folder / "table2+equations.md").read_text("utf-8")
    assert "q = " not in (folder / "table2.md").read_text("utf-8")
    assert compare.main(["--audit", "--committed", str(tmp_path)]) == 0


@pytest.mark.parametrize(
    ("change", "theirs", "ours"),
    [("dataset", "table2", "table2+digits"), ("reading", "table2+equations", "table2")],
)
def test_a_table_of_mnist_or_of_no_stated_reading_is_kept(finished, tmp_path, change, theirs, ours):
    shutil.copytree(finished / "sui2017", folder := tmp_path / "sui2017")
    document = json.loads((folder / "table2.json").read_bytes())
    if change == "dataset":
        document["dataset"] = "mnist"
    else:
        del document["provenance"]["reading"]
    (folder / "table2.json").write_text(text := json.dumps(document))
    assert table2.main([*SMOKE, "--keep", "--out", str(tmp_path)]) == 0
    assert (folder / f"{theirs}.json").read_text() == text
    assert (folder / f"{theirs}_filters.png").exists()
    assert (folder / f"{ours}.csv").read_bytes() == (finished / "sui2017/table2.csv").read_bytes()


@pytest.mark.parametrize("damage", ["cell", "test", "prediction", "file"])
def test_the_audit_finds_a_changed_figure(finished, tmp_path, capsys, damage):
    shutil.copytree(finished / "sui2017", folder := tmp_path / "sui2017")
    paths = folder / "table2.json", folder / "models/digits-smoke/human-1-seed0.json"
    table, model = documents = [json.loads(path.read_bytes()) for path in paths]
    table["cells"][0]["high"] += 0.01 * (damage == "cell")
    table["details"]["mcnemar"][0]["p"] += 0.01 * (damage == "test")
    if damage == "prediction":
        model["outcome"]["predictions"] = model["outcome"]["predictions"][::-1]
    for path, document in zip(paths, documents, strict=True):
        path.write_text(json.dumps(document))
    if damage == "file":
        paths[1].unlink()
    assert compare.main([str(tmp_path), "--audit"]) == 1
    assert compare.main(["--audit", "--committed", str(tmp_path)]) == 1
    expected = {"cell": "cell human-1", "test": "mcnemar", "prediction": "mistakes", "file": "the file of"}
    assert expected[damage] in capsys.readouterr().out


@pytest.mark.parametrize("name", ["table2.csv", "table2.md"])
def test_the_audit_finds_a_figure_changed_only_where_it_is_read(finished, tmp_path, capsys, name):
    shutil.copytree(finished / "sui2017", folder := tmp_path / "sui2017")
    text = (folder / name).read_text("utf-8")
    (folder / name).write_text(text.replace("Human", "Expert"), "utf-8")
    assert compare.main([str(tmp_path), "--audit"]) == 0
    figure = f"{json.loads((folder / 'table2.json').read_bytes())['cells'][0]['value']:.2f}"
    (folder / name).write_text(text.replace(figure, "0.01", 1), "utf-8")
    assert compare.main([str(tmp_path), "--audit"]) == 1
    assert f"the figures in {name}" in capsys.readouterr().out


def test_only_a_run_that_finds_earlier_work_says_that_it_may_be_shorter(tmp_path, capsys):
    for again in (False, True):
        assert table2.main([*SMOKE, "--models", "human-1", "--jobs", "1", "--out", str(tmp_path)]) == 0
        assert ("will shorten that" in capsys.readouterr().err) == again


@pytest.mark.parametrize(
    ("threads", "cores", "pace"), [(1, 256, 2), (2, 256, 1.5), (9, 256, 1.25), (4, 2, 2)]
)
def test_the_first_estimate_gives_the_picks_training_to_one_worker_and_its_threads(
    tmp_path, capsys, monkeypatch, threads, cores, pace
):
    def stop(*_):
        raise UserError("Enough.")

    monkeypatch.setattr(invocation, "Progress", stop)
    monkeypatch.setattr(invocation, "core_pace", lambda: 2)
    monkeypatch.setattr(invocation, "cpu_count", lambda: cores)
    monkeypatch.setattr(invocation, "duration", lambda seconds: f"{seconds - invocation.START_SECONDS:.0f}")
    flags = ["--dataset", "digits", "--models", "pso-3", "--jobs", "64", "--out", str(tmp_path)]
    assert table2.main([*flags, "--threads", str(threads), "--set", "ranges.units=[1000,3000]"]) != 0
    training, rows = BUDGETS["digits"]["standard"].training, len(load_digits().train.y)
    usual, widest = (pace * training.seconds([64, units, units, units], rows) for units in (2000, 3000))
    assert f"about {usual:.0f} on CPUs, or {widest:.0f} if the widest" in capsys.readouterr().err
