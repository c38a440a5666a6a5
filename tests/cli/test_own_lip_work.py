"""The other protocols, and a researcher's own folder, descriptors and estimator."""

import json

import cv2
import numpy as np
import pandas as pd
import pytest

from lbptop.__main__ import main as lbptop
from reproduction import ouluvs_loso
from reproduction.cli import invocation
from reproduction.datasets.lips import demo, describe_corpus
from reproduction.experiments.lips.splits import parts_of
from reproduction.running.pools import Pool

CORPUS = demo.render()
BOX = ["--box", "10", "20", "80", "60"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr(invocation, "LocalPool", lambda *given: Pool())
    return lambda *words: ouluvs_loso.main([*map(str, words), "--budget", "smoke", "--out", str(tmp_path)])


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    top = tmp_path_factory.mktemp("videos")
    for clip in CORPUS.clips[:60:2]:
        (path := top / f"{clip.name}.avi").parent.mkdir(parents=True, exist_ok=True)
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), 25, (100, 100), False)
        for frame in clip.source:
            writer.write(np.pad(frame, [(20, 20), (10, 10)]))
        writer.release()
    return top


def cells(path):
    return {cell["id"]: cell for cell in json.loads(path.read_bytes())["cells"]}


@pytest.mark.parametrize("protocol", ["dependent", "repetition"])
def test_each_clip_is_tested_once_with_its_repetition_left_out(protocol, run, tmp_path):
    clips = describe_corpus(CORPUS, {}, tmp_path / ".cache")
    parts, repeats = parts_of(protocol, clips), np.arange(120) % 4
    assert sorted(np.concatenate([part.tested for part in parts.values()])) == list(range(120))
    for part in parts.values():
        assert len(set(clips.speakers[part.rows])) == (1 if protocol == "dependent" else 6)
        for fold in part.folds:
            [left_out] = set(repeats[part.rows][~fold.known])
            assert left_out not in repeats[part.rows][fold.known]
            assert set(fold.y[~fold.known]) == {-1}
    assert run("--corpus", "demo", "--protocol", protocol, "--methods", "zhao") == 0
    [cell] = cells(tmp_path / f"lipreading/demo-{protocol}.json").values()
    assert len(cell["runs"]) == 6
    assert cell["value"] > 90


def test_a_folder_of_crops_needs_no_flag_and_a_flag_is_obeyed(run, tree, capsys):
    words = "--corpus", "folder", "--data-dir", tree, "--methods", "pooled"
    assert run(*words) == 0
    assert "Read as: mouth crops (30)" in capsys.readouterr().err
    assert run(*words, "--mouth", "detect") == 2
    assert "Read as: full faces (30)" in capsys.readouterr().err


def test_a_folder_with_a_box_and_its_own_file_of_lbptop(run, tree, tmp_path):
    assert lbptop([str(tree), *BOX, "--segments", "3", "-o", str(tmp_path / "mine.npz")]) == 0
    with np.load(tmp_path / "mine.npz") as saved:
        np.savez(
            tmp_path / "mine.npz", **{k: v[::-1] if v.shape[:1] == (30,) else v for k, v in saved.items()}
        )
    words = "--corpus", "folder", "--data-dir", tree, *BOX, "--methods", "segmented", "zhao"
    assert run(*words, "--preview", "--features", tmp_path / "mine.npz") == 0
    table = pd.read_csv(tmp_path / "lipreading/folder_predictions.csv")
    assert table["clip"][0] == "synthetic1/ami/1.avi"
    assert table.yours.tolist() == table.segmented.tolist()
    assert (table.yours == table.label).mean() > 0.7
    sheet = cv2.imread(str(tmp_path / "lipreading/folder.preview.png"), cv2.IMREAD_GRAYSCALE)
    np.testing.assert_array_equal(sheet[18:78, :80], CORPUS.clips[0].source[0])
    document = json.loads((tmp_path / "lipreading/folder.json").read_bytes())
    assert "yours_minus_svm" in document["details"]
    assert str(tmp_path) not in document["provenance"]["command"]


def test_an_edited_estimator_is_trained_again(run, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for module, constant in (("first", 0), ("second", 1)):
        text = (
            f"import sklearn.dummy as d\nMINE = d.DummyClassifier(strategy='constant', constant={constant})"
        )
        (tmp_path / f"{module}.py").write_text(text)
        assert run("--corpus", "demo", "--methods", "pooled", "--method", f"{module}:MINE", "--keep") == 0
        assert set(pd.read_csv(tmp_path / "lipreading/demo_predictions.csv").yours) == {
            CORPUS.classes[constant]
        }


def test_what_cannot_be_used_is_named(run, tree, tmp_path, capsys):
    names, X = np.array([clip.name for clip in CORPUS.clips]), np.ones((120, 2))
    files = {
        "bare": {"X": X},
        "short": {"X": X[1:], "names": names[1:]},
        "nan": {"X": X * np.nan, "names": names},
    }
    for name, arrays in files.items():
        np.savez(tmp_path / f"{name}.npz", **arrays)
    for words, cause in [
        (["--features", tmp_path / "bare.npz"], "does not say which clip"),
        (["--features", tmp_path / "short.npz"], "no row for 1 clip: 'synthetic1/ami/1'"),
        (["--features", tmp_path / "nan.npz"], "NaN or an infinity"),
        (["--method", "absent:Thing"], "cannot be loaded: ModuleNotFoundError"),
        (["--method", "sklearn.linear_model:Ridge"], "must predict one of the training classes"),
        (["--radius", "0"], "radius must be"),
        (["--box", "0", "0", "0", "5"], "is empty"),
        (["--corpus", "folder", "--data-dir", tree, *BOX, "--protocol", "dependent"], "synthetic1 has 2"),
    ]:
        assert run("--corpus", "demo", "--methods", "pooled", *words) == 2
        assert cause in capsys.readouterr().err
