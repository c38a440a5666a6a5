"""What was released as commit 41c7eec keeps working, and what it stored opens whole."""

import json
import re
import runpy
import shutil
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import lbptop
from reproduction.learning import model_file

STORED = Path(__file__).with_name("stored")
INTERFACE = json.loads((STORED / "interface.json").read_bytes())
make = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("make.py"))))

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def read(path):
    return json.loads(Path(path).read_bytes())


def holds(new, old):
    """Whether ``new`` has all that ``old`` has."""
    if isinstance(old, dict):
        return all(holds(new.get(key), value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == (pytest.approx(old) if isinstance(old, float) else old)


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_keeps_its_form_its_default_and_its_choices(command):
    flags = make.flags(command)
    for name, old in INTERFACE["flags"][command].items():
        assert set(flags[name]["choices"]) >= set(old["choices"]), name
        assert flags[name] | {"choices": old["choices"]} == old, name


@pytest.mark.parametrize("name", INTERFACE["exports"])
def test_every_export_keeps_its_parameters(name):
    old, new = INTERFACE["exports"][name], make.parameters(resolve_name(name))
    positional = [parameter for parameter in old if parameter[1] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    assert all(parameter in new for parameter in old)


def test_the_errors_are_still_value_errors():
    names = "reproduction:DivergenceError", "lbptop:ClipError", "reproduction.datasets.lips:CorpusNotFound"
    assert all(issubclass(resolve_name(name), ValueError) for name in names)


def test_pickled_estimators_give_the_same_outputs():
    fitted = joblib.load("estimators.joblib")
    with np.load("outputs.npz") as expected:
        for name, values in make.outputs(fitted).items():
            np.testing.assert_allclose(values, expected[name], atol=1e-5, rtol=1e-5, err_msg=name)
    assert fitted["learner"].history_.rounds.max() == 2
    assert clone(fitted["classifier"]).push == 0.1


def test_a_seed_gives_the_model_that_it_gave():
    old = joblib.load("estimators.joblib")["stack"]
    np.testing.assert_allclose(clone(old).fit(make.SCALED).weights_[1], old.weights_[1], atol=1e-4)


def test_a_model_file_gives_the_same_predictions_and_features():
    make.write_inputs()
    assert make.run("learn", "predict", "wine.model", "wine.csv", "-o", "new.csv") == 0
    assert Path("new.csv").read_bytes() == Path("predictions.csv").read_bytes()
    assert make.run("learn", "transform", "wine.model", "wine.csv", "-o", "new.npz") == 0
    with np.load("new.npz") as new, np.load("features.npz") as old:
        np.testing.assert_allclose(new["features"], old["features"], atol=1e-5)
        assert new["id"].tolist() == old["id"].tolist()


def test_a_model_file_opens_in_python_and_can_be_saved_again():
    model_file.save(model_file.load("wine.model"), "again.model")
    model, X = model_file.load("again.model"), make.WINE.to_numpy()
    X = np.column_stack([X[:, :2], X[:, 2] > 2.4, X[:, 2] <= 2.4, X[:, 3:]])
    assert model.network.predict(X).tolist() == pd.read_csv("predictions.csv", dtype=str).kind.tolist()
    assert model.network.transform(X).shape == (178, model.network.width)
    with np.load("wine.model") as stored:
        assert model.about == json.loads(bytes(stored["header"]))["about"]


def test_version_1_of_the_model_file_learns_which_columns_are_binary():
    with np.load("wine.model") as stored:
        arrays = dict(stored)
    arrays["knots"][:, 0] = np.linspace(0, 1, 9)
    np.savez("binary.npz", **arrays)
    schema = model_file.load("binary.npz").schema
    assert [schema.columns[at].form for at in schema.used[:3]] == ["binary", "", ""]


def test_the_settings_in_a_file_of_lbptop_give_its_features():
    with np.load("lbptop.npz") as stored:
        again = lbptop.LBPTOP(**json.loads(str(stored["settings"]))).transform(make.CLIPS[:1])
        np.testing.assert_array_equal(again, stored["features"])


@pytest.mark.parametrize(
    ("command", "table"),
    [*((f"table{n}", f"sui2017/table{n}") for n in (2, 3, 4)), ("ouluvs_loso", "lipreading/demo")],
)
def test_finished_models_give_the_same_table_with_no_training(capsys, command, table):
    flags = [*make.DEMO, "--methods", "msda"] if command == "ouluvs_loso" else make.DIGITS
    assert make.run(command, *flags, "--track", "both", "--keep", "--reading", "equations") == 0
    assert "Backend" not in capsys.readouterr().err
    sheet = re.sub("[qσ] = ", "", Path(f"runs/{table}+equations.csv").read_text("utf-8"))
    assert sheet == (STORED / f"runs/{table}.csv").read_text("utf-8")
    new, old = read(Path(f"runs/{table}+equations.json")), read(STORED / f"runs/{table}.json")
    assert holds([cell for cell in new["cells"] if cell["id"] != "random-2"], old["cells"])
    del old["details"]["settings"]  # the budget, which the code states and no model's file
    assert holds(new["details"], old["details"])

    assert make.run("compare", "runs", "--committed", str(STORED / "runs")) == 0
    assert "0 of 31 cells depart" in capsys.readouterr().out


def test_stored_tables_and_the_benchmark_give_verdicts(capsys):
    assert make.run("claims", "runs") == 0
    assert capsys.readouterr().out.count("on substitute digits") == 3
    assert "This race timed fine-tuned errors" in Path("runs/README.md").read_text("utf-8")


def test_the_benchmark_keeps_stored_parts_whole():
    assert import_module("reproduction.bench").main([*make.SMOKE, "--jobs", "1", "--parts", "lbptop"]) == 0
    assert read("runs/bench.json")["parts"]["race"] == read(STORED / "runs/bench.json")["parts"]["race"]
