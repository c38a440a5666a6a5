import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import dump_svmlight_file

from reproduction.cli import learn_fit
from reproduction.learn import main
from reproduction.learning import model_file

HERE = Path(__file__).parent
PLANTS_MODEL = HERE.parent / "released/stored/plants.model"
RNG = np.random.default_rng(0)
KINDS = np.array(["007", "<script>x</script>", "žluťoučký"])[np.arange(150) % 3]
PLANTS = pd.DataFrame(
    {
        "id": [f"p{number}" for number in range(150)],
        "height": (100 * (np.arange(150) % 3) + RNG.normal(50, 8, 150)).round(2),
        "weight": RNG.random(150).round(2),
        "soil": RNG.choice(["clay", "sand"], 150),
        "planet": 3,
        "kind": KINDS,
    }
).assign(weight=lambda frame: frame.weight.mask(frame.index == 4))
FIT = ["--target", "kind", "--time", "1"]


def learn(*words):
    return main(list(map(str, words)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plants")
    PLANTS.to_csv(folder / "plants.csv", index=False)
    assert learn("fit", folder / "plants.csv", *FIT, "-o", folder / "model") == 0
    return folder


def weights(path):
    return model_file.load(path).network.layers


def test_predict_matches_columns_by_name_and_writes_the_users_labels(folder, tmp_path):
    PLANTS[["soil", "weight", "id", "height"]].rename(columns=str.upper).to_csv(
        tmp_path / "new.csv", index=False
    )
    assert learn("predict", folder / "model", tmp_path / "new.csv", "-o", tmp_path / "out.csv") == 0
    assert (
        pd.read_csv(tmp_path / "out.csv", dtype=str).to_numpy().tolist()
        == PLANTS[["id", "kind"]].to_numpy().tolist()
    )


def test_the_report_is_whole_and_keeps_labels_as_text(folder):
    page = (folder / "model.html").read_text(encoding="utf-8")
    for words in (
        "cannot be told from a simpler one",
        "boosting",
        "RBF SVM",
        "commonest class",
        "Recall",
        "PCA",
        "hidden_units",
        "planet",
        "1 empty cell",
    ):
        assert words in page
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count("<circle") == 30
    assert [source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)] == ["data:"]
    assert sorted(path.name for path in folder.iterdir()) == ["model", "model.html", "plants.csv"]


def test_predict_gives_probabilities_and_its_score(folder, tmp_path, capsys):
    PLANTS.assign(kind=["007"] * 10 + [""] * 140).to_csv(tmp_path / "new.csv", index=False)
    words = "predict", folder / "model", tmp_path / "new.csv", "--probabilities"
    assert learn(*words, "-o", tmp_path / "out.csv") == 0
    assert capsys.readouterr().out == "Error 60.0%, accuracy 40.0%, on 10 labelled rows.\n"
    written = pd.read_csv(tmp_path / "out.csv", dtype={"kind": str}).set_index(["id", "kind"])
    assert (
        written.idxmax(axis=1).tolist() == written.index.get_level_values("kind").tolist() == KINDS.tolist()
    )
    np.testing.assert_allclose(written.sum(axis=1), 1, atol=1e-5)


def test_a_model_file_is_an_estimator_that_matches_columns_by_name(folder):
    model, shuffled = model_file.load(folder / "model"), PLANTS[sorted(PLANTS, reverse=True)]
    assert model.predict(shuffled).tolist() == model.network.predict(shuffled).tolist() == KINDS.tolist()
    with pytest.raises(ValueError, match="height"):
        model.predict(PLANTS.drop(columns="height"))


def test_empty_labels_groups_from_a_file_and_repeated_rows(tmp_path, capsys):
    table = pd.concat([PLANTS, PLANTS[:2]], ignore_index=True).drop(columns="id")
    table.assign(kind=table.kind.mask(table.index % 4 == 1)).to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "groups.txt").write_text("".join(f"pot{row % 10}\n" for row in table.index))
    assert (
        learn("fit", tmp_path / "in.csv", *FIT, "--groups", tmp_path / "groups.txt", "-o", tmp_path / "m")
        == 0
    )
    out, err = capsys.readouterr()
    assert re.search("38 rows .*unlabelled", err) and "3 classes, 10 groups" in err
    assert "row 151 = row 1, row 152 = row 2" in out


def test_a_quantity_is_regressed(folder, tmp_path, capsys):
    assert learn("fit", folder / "plants.csv", "--target", "height", "--time", 1, "-o", tmp_path / "m") == 0
    assert "regression" in capsys.readouterr().err
    assert "Predicted against true" in (tmp_path / "m.html").read_text("utf-8")
    assert learn("predict", tmp_path / "m", folder / "plants.csv", "-o", tmp_path / "out.csv") == 0
    rmse = np.sqrt(np.mean((pd.read_csv(tmp_path / "out.csv").height - PLANTS.height) ** 2))
    assert float(capsys.readouterr().out.split()[1].rstrip(",")) == pytest.approx(rmse, rel=1e-4)
    assert rmse < 15


def test_a_spreadsheets_file_gives_the_same_model(folder, tmp_path):
    text = PLANTS.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n").replace("p9;", "\r\np9;")
    (tmp_path / "saved.csv").write_bytes(f"Our plants;;;;;\r\n\r\n{text}\r\n".encode("utf-8-sig"))
    assert learn("fit", tmp_path / "saved.csv", *FIT, "-o", tmp_path / "model") == 0
    np.testing.assert_equal(weights(tmp_path / "model"), weights(folder / "model"))


def test_the_scored_rows_shape_nothing(folder, tmp_path, monkeypatch):
    split = learn_fit.split

    def spoiling(*given):
        known, held = split(*given)
        data[0].X[held], given[0].y[held] = 1e6, np.roll(given[0].y[held], 1)
        return known, held

    data, read = [], learn_fit.read_training
    monkeypatch.setattr(learn_fit, "read_training", lambda *a, **k: data.append(read(*a, **k)) or data[0])
    monkeypatch.setattr(learn_fit, "split", spoiling)
    assert learn("fit", folder / "plants.csv", *FIT, "-o", tmp_path / "model") == 0
    clean, spoiled = (model_file.load(place / "model") for place in (folder, tmp_path))
    np.testing.assert_equal(spoiled.network.layers, clean.network.layers)
    np.testing.assert_equal(vars(spoiled.network.scaling), vars(clean.network.scaling))
    assert spoiled.about["scores"] != clean.about["scores"]


def test_a_killed_fit_goes_on_to_the_same_model(folder, tmp_path, capsys):
    words = ["fit", folder / "plants.csv", *FIT, "-o", tmp_path / "model"]
    with subprocess.Popen([sys.executable, "-m", "reproduction.learn", *words]) as process:
        while not list(tmp_path.glob(".model.work/[!.]*.npz")) and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "model").exists()
    assert learn(*words) == 0
    assert re.search(r"\([1-9]\d* reused\)", capsys.readouterr().err)
    np.testing.assert_equal(weights(tmp_path / "model"), weights(folder / "model"))


def test_arrays_libsvm_and_idx_give_the_same_features(tmp_path, capsys):
    X = RNG.integers(1, 255, (40, 6), dtype=np.uint8)
    np.savez(tmp_path / "a.npz", features=X, names=[f"clip{number}" for number in range(40)])
    np.save(tmp_path / "a.npy", X)
    dump_svmlight_file(X.astype(float), np.zeros(40), str(tmp_path / "a.svm"), zero_based=False)
    (tmp_path / "a.idx").write_bytes(b"\0\0\x08\x03" + np.array([40, 2, 3], ">i4").tobytes() + X.tobytes())
    features = []
    for name in ("a.npz", "a.npy", "a.svm", "a.idx"):
        assert learn("fit", tmp_path / name, "--time", 1, "-o", tmp_path / "model") == 0
        assert learn("transform", tmp_path / "model", tmp_path / name, "-o", tmp_path / "out.npy") == 0
        features.append(np.load(tmp_path / "out.npy"))
        np.testing.assert_array_equal(features[-1], features[0])
    assert learn("predict", tmp_path / "model", tmp_path / "a.npy", "-o", tmp_path / "out.csv") == 2
    assert "fitted without labels" in capsys.readouterr().err


def test_using_a_model_loads_no_backend(folder, tmp_path):
    script = (
        "import sys; from reproduction.learn import main; assert main(sys.argv[1:]) == 0; "
        "print(*{'pytensor', 'numba', 'jax', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    words = ["transform", folder / "model", folder / "plants.csv", "-o", tmp_path / "out.npy"]
    assert subprocess.check_output([sys.executable, "-c", script, *words]).strip() == b""


def test_a_model_of_format_1_gives_what_its_documented_arrays_say(tmp_path):
    # The file is a fit of the synthetic PLANTS. It stands for what users have stored, so it never changes.
    PLANTS.to_csv(tmp_path / "plants.csv", index=False)
    for verb in ("transform", "predict"):
        assert learn(verb, PLANTS_MODEL, tmp_path / "plants.csv", "-o", tmp_path / f"{verb}.npy") == 0
    with np.load(PLANTS_MODEL) as stored:
        raw = np.column_stack([PLANTS.height, PLANTS.weight, PLANTS.soil == "clay", PLANTS.soil == "sand"])
        columns = zip(np.where(np.isnan(raw), stored["medians"], raw).T, stored["knots"].T, strict=True)
        codes = np.column_stack([np.interp(x, knots, np.linspace(0, 1, 9)) for x, knots in columns])
        for depth in range(json.loads(bytes(stored["header"]))["layers"] - 1):
            codes = expit(codes @ stored[f"W{depth}"] + stored[f"b{depth}"])
    np.testing.assert_allclose(np.load(tmp_path / "transform.npy"), codes, atol=1e-4)
    assert np.load(tmp_path / "predict.npy").ravel().tolist() == KINDS.tolist()


def test_a_bad_model_file_is_named_with_its_cause(folder, tmp_path, capsys):
    with np.load(folder / "model") as stored:
        arrays = dict(stored)
    newer = json.dumps(json.loads(bytes(arrays["header"])) | {"format_version": 99}).encode()
    np.savez(tmp_path / "newer.npz", **arrays | {"header": np.frombuffer(newer, np.uint8)})
    np.savez(tmp_path / "pickled.npz", **arrays | {"W0": np.array([print], object)})
    np.savez(tmp_path / "nan.npz", **arrays | {"b0": arrays["b0"] * np.nan})
    (tmp_path / "cut").write_bytes((folder / "model").read_bytes()[:500])
    causes = {"newer.npz": "version 99", "pickled.npz": "damaged", "nan.npz": "b0 is not", "cut": "damaged"}
    for name, cause in (causes | {"none": "Cannot read"}).items():
        assert learn("predict", tmp_path / name, folder / "plants.csv", "-o", tmp_path / "out.csv") == 2
        [line] = capsys.readouterr().err.splitlines()
        assert name in line and cause in line
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--target", "height", "--task", "classification"], "be classes. For a quantity, pass --task"),
        (["--target", "soil", "--task", "regression"], "holds no number"),
        (["--target", "kind", "--groups", "none.csv"], "no file has that name"),
        (["--target", "planet"], "only 1 class"),
        (["--target", "kind", "--groups", "soil"], "needs 3 groups"),
    ],
)
def test_a_fit_that_cannot_work_is_refused(folder, tmp_path, capsys, flags, cause):
    assert learn("fit", folder / "plants.csv", *flags, "-o", tmp_path / "model") == 2
    assert re.search(f"error: .*plants.csv.*{cause}", capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_an_input_is_never_overwritten(folder, capsys):
    assert learn("transform", folder / "model", folder / "plants.csv", "-o", folder / "plants.csv") == 2
    assert "would be lost" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["notes", "notes.html"])
def test_fit_replaces_no_file_but_its_own(folder, tmp_path, capsys, name):
    (tmp_path / name).write_text("What I learned from my data")
    assert learn("fit", folder / "plants.csv", *FIT, "-o", tmp_path / "notes") == 2
    assert "would be lost" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "What I learned from my data"


def test_predict_names_empty_columns_and_those_in_other_units(folder, tmp_path, capsys):
    PLANTS.assign(height=PLANTS.height / 100, weight=np.nan).to_csv(tmp_path / "new.csv", index=False)
    assert learn("predict", folder / "model", tmp_path / "new.csv", "-o", tmp_path / "out.csv") == 0
    empty, beyond, _ = capsys.readouterr().err.splitlines()
    assert empty == "Filled 150 empty cells with the training median, in 1 column: 'weight'."
    assert re.match("Most values lie outside .* 1 column: 'height'", beyond)
    assert learn("predict", folder / "model", folder / "plants.csv", "-o", tmp_path / "out.csv") == 0
    assert "outside" not in capsys.readouterr().err


def test_independent_text_columns_explain_nothing_of_each_other(tmp_path):
    cells = np.random.default_rng(1).choice(["red", "green", "blue"], (1000, 4))
    pd.DataFrame(cells, columns=list("abcd")).to_csv(tmp_path / "random.csv", index=False)
    assert learn("fit", tmp_path / "random.csv", "--time", 1, "-o", tmp_path / "model") == 0
    unexplained = [float(row[-1]) for row in model_file.load(tmp_path / "model").about["scores"][1:]]
    assert unexplained == pytest.approx([100] * 3, abs=5)


@pytest.mark.skipif(os.name != "posix", reason="its commands are for a POSIX shell")
def test_the_tutorial(tmp_path):
    text = (HERE.parents[1] / "docs/tutorial.md").read_text(encoding="utf-8").split("## A lip reader")[0]
    root = os.pathsep.join([str(HERE.parents[1]), os.environ.get("PYTHONPATH", "")])
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": root,
    }
    for language, program in (("sh", ["sh", "-e"]), ("python", [sys.executable])):
        script = "".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))
        subprocess.run([*program, "-c", script], cwd=tmp_path, env=environment, check=True)
    truth, predicted = (pd.read_csv(tmp_path / name) for name in ("new.csv", "predictions.csv"))
    assert predicted.id.equals(truth.id)
    assert (predicted.target == truth.target).mean() > 0.9
    assert len(pd.read_csv(tmp_path / "features.csv")) == len(truth)


@pytest.mark.parametrize("column", ["ticked", "milliseconds", "weekend"])
def test_a_column_that_is_easy_to_lose_is_learned_from_a_workbook(column, tmp_path, capsys):
    rng = np.random.default_rng(0)
    yes = rng.random(200) < 0.5
    days = 7 * rng.integers(50, size=200) + np.where(yes, 5, rng.integers(5, size=200))
    values = {
        "ticked": np.where(yes, 1, np.nan),
        "milliseconds": 1_700_000_000_000 + 20_000 * yes + rng.integers(10_000, size=200),
        "weekend": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
    }
    table = pd.DataFrame({"noise": rng.random(200), "x": values[column], "kind": np.where(yes, "None", "1")})
    table.to_excel(tmp_path / "in.xlsx", sheet_name="Data", index=False)
    table.to_csv(tmp_path / "in.csv", encoding="utf-16", index=False)
    assert learn("fit", tmp_path / "in.xlsx", "--sheet", "data", *FIT, "-o", tmp_path / "m") == 0
    capsys.readouterr()
    assert (
        learn(
            "predict", tmp_path / "m", tmp_path / "in.csv", "--encoding", "utf-16", "-o", tmp_path / "o.csv"
        )
        == 0
    )
    assert capsys.readouterr().err.startswith("Wrote")
    assert (pd.read_csv(tmp_path / "o.csv", dtype=str, na_filter=False).kind == table.kind).mean() > 0.97
