"""The convolutional reader. Its tests stand in one file, so that one process compiles its graph, once."""

import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytensor
import pytest
from scipy.signal import correlate
from scipy.stats import zscore
from skimage.data import astronaut

from reproduction import LipReader, lipread
from reproduction.cli.lipread import CORPORA
from reproduction.datasets import lips
from reproduction.datasets.lips import demo
from reproduction.experiments.lips import convolutional, tables
from reproduction.experiments.lips.protocol import Fold, Outcome
from reproduction.learning.lips import procedure, reader
from reproduction.models.lips import layers, training, views
from reproduction.running.runner import Runner
from reproduction.running.timing import READER_STEP

ROOT = Path(__file__).parents[2]
CORPUS = demo.render()
CLIPS, WORDS = [clip.source for clip in CORPUS.clips], np.array([clip.label for clip in CORPUS.clips])
SPEAKERS, Y = np.arange(120) // 20, np.arange(120) // 4 % 5


@pytest.fixture(scope="module")
def X():
    return np.array([reader.row_of(clip) for clip in CLIPS])


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder in which the tutorial's section has been followed."""
    section = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").split("## A lip reader")[1]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("tutorial"))
        for language, code in re.findall(r"```(sh|python)\n(.*?)```", section, re.DOTALL):
            if language == "python":
                exec(code, {})
            else:
                assert lipread.main(shlex.split(code)[3:]) == 0
    return folder


def write_frames(folder, frames):
    folder.mkdir(parents=True)
    for t, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{t}.png"), frame)
    return str(folder)


def test_the_tutorial_reads_a_clip_and_scores_new_speakers(tutorial):
    [row] = pd.read_csv(tutorial / "read.csv").to_dict("records")
    assert row["label"] == "momo"
    assert sum(row[word] for word in demo.WORDS) == pytest.approx(1, abs=1e-4)
    about = reader.load(tutorial / "demo.reader").about
    assert re.match(r"Synthetic.*speakers that it did not train on", about["score"])
    assert np.trace(about["confusion"]) > 0.9 * np.sum(about["confusion"])
    assert {path.name for path in tutorial.glob("*demo.reader.*")} == {
        "demo.reader.mouths.png",
        "demo.reader.confusion.png",
    }


def test_a_clip_with_no_face_is_named_and_the_others_go_on(tutorial, tmp_path, capsys):
    face = write_frames(tmp_path / "face", [astronaut()[:288, 60:412]] * 3)
    wall = write_frames(tmp_path / "wall", [np.zeros((288, 352), np.uint8)] * 3)
    assert (
        lipread.main(["predict", str(tutorial / "demo.reader"), wall, face, "-o", str(tmp_path / "o.csv")])
        == 0
    )
    said = capsys.readouterr().err
    assert f"Left out {wall}: no face found" in said
    assert f"warning: {face}: the reader was trained on crops" in said
    assert pd.read_csv(tmp_path / "o.csv")["clip"].tolist() == [face]


def test_predict_loads_no_backend_and_refuses_another_file(tutorial, tmp_path, capsys):
    code = "import sys, reproduction.cli.lipread; assert not {'pytensor', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
    assert CORPORA == lips.CORPORA
    for model in (ROOT / "tests/released/stored/wine.model", tutorial / "read.csv"):
        assert lipread.main(["predict", str(model), str(tmp_path), "-o", str(tmp_path / "o.csv")]) == 2
        assert "is not a model that `lipread fit` wrote" in capsys.readouterr().err


def test_a_folder_without_speakers_is_scored_on_clips_and_says_so(tmp_path, capsys):
    for at, clip in enumerate(CORPUS.clips[::2]):
        write_frames(tmp_path / "clips" / clip.label / str(at), clip.source[::3])
    words = ["fit", str(tmp_path / "clips"), "--time", "1", "-o", str(tmp_path / "m")]
    assert lipread.main(words) == 0
    assert "Their speakers were in training" in capsys.readouterr().out
    assert reader.load(tmp_path / "m").reading == {"mouth": "cropped"}
    write_frames(tmp_path / "clips/ann/ami/1", CLIPS[0])
    assert lipread.main(words) == 2
    assert "Put all clips at one depth" in capsys.readouterr().err


def test_the_estimator_searches_and_its_networks_read_a_new_speaker(monkeypatch):
    effort = procedure.Effort(steps=80, candidates=3, trial_steps=6)
    monkeypatch.setattr(procedure.Effort, "within", lambda seconds: effort)
    monkeypatch.setattr(procedure, "WIDTHS", [training.Convolution.widths] * 3)
    model = LipReader(random_state=0).fit(CLIPS[:100], WORDS[:100], groups=SPEAKERS[:100])
    assert model.score(CLIPS[100:], WORDS[100:]) > 0.8
    model.reader_ = replace(model.reader_, share=0)
    assert model.score(CLIPS[100:], WORDS[100:]) > 0.7
    np.testing.assert_allclose(
        model.predict_proba(CLIPS[100:101]), model.predict_proba(CLIPS[100:])[:1], atol=1e-4
    )


def test_nothing_is_learned_from_the_held_out_speaker(X, new_runner, monkeypatch):
    monkeypatch.setitem(
        convolutional.BUDGETS, "smoke", procedure.Effort(steps=4, candidates=1, trial_steps=2)
    )
    spoiled, fold = X.copy(), Fold(SPEAKERS, np.where(SPEAKERS == 1, -1, Y), 1)
    spoiled[23:40] = 9
    clean, other = (
        convolutional.Reading().train(new_runner(), one, fold, "smoke", 0) for one in (X, spoiled)
    )
    assert (clean.chosen, clean.predictions[:3].tolist()) == (other.chosen, other.predictions[:3].tolist())
    assert clean.chosen.losses


def test_the_folds_share_one_array_and_a_set_shares_its_search(X, new_runner, monkeypatch):
    monkeypatch.setitem(convolutional.BUDGETS, "smoke", procedure.Effort(candidates=2))
    monkeypatch.setattr(procedure, "network", leaning)
    runner = new_runner()
    for speaker in (1, 4):
        convolutional.Reading().train(runner, X, Fold(SPEAKERS, Y, speaker), "smoke", 0)
    assert all(call[0] is X for call in runner.pool.calls)
    assert len(runner.pool.calls) == (2 + 1) + 2 * (1 + 1)  # networks and linear classifiers


def test_jax_trains_the_same_network(X):
    pytest.importorskip("jax")
    settings = training.Convolution(learning_rate=1e-3)
    ours, theirs = (
        training.train(X[:40, : reader.PIXELS], Y[:40], 5, settings, 1, 0, name) for name in ("auto", "jax")
    )
    rows = views.plain_views(X[:5, : reader.PIXELS])[0]
    np.testing.assert_allclose(layers.logits(np, ours, rows), layers.logits(np, theirs, rows), atol=5e-3)


def test_the_first_layer_is_scipys_strided_correlation(monkeypatch):
    rng, (frames, height, width), seen = np.random.default_rng(0), views.VIEW, []
    parameters = [rng.normal(size=shape) for shape in layers.shapes((2, 2, 2, 2), 3)]
    parameters[0].reshape(2, 3, 3, 3)[..., 1:] = 0  # the grey channel alone
    clip, rectified = rng.normal(size=(height, width, frames)), layers._rectified
    monkeypatch.setattr(layers, "_rectified", lambda xp, x, *rest: seen.append(x) or rectified(xp, x, *rest))
    layers.logits(np, parameters, clip.reshape(1, -1))
    expected = correlate(clip, parameters[0].reshape(2, 3, 3, 3)[1, ..., :1], "valid")[::2, ::2]
    np.testing.assert_allclose(seen[0][1].ravel(), expected.ravel(), atol=1e-9)


def test_a_layer_is_standardised_and_the_motion_is_that_of_the_frames():
    rng = np.random.default_rng(0)
    x, bias = rng.normal(30, 10, (3, 50, 2)), rng.normal(size=3)
    expected = np.maximum(0, zscore(x, axis=1) + bias[:, None, None])
    np.testing.assert_allclose(layers._rectified(np, x, bias, (1,)), expected, atol=1e-3)
    clip = rng.normal(0, 10, (23 * 31, 12))
    changes = clip - clip.mean(axis=1, keepdims=True), np.diff(clip, prepend=clip[:, :1])
    for made, change in zip(layers.motion(np, clip.reshape(1, -1)), changes, strict=True):
        np.testing.assert_allclose(made[0], change.ravel() / np.sqrt(np.mean(change**2)), atol=1e-3)


def test_pretraining_decodes_each_clean_frame_from_its_noisy_code():
    rng, loss = np.random.default_rng(0), training.denoising_loss((2, 2, 2, 3), 2)
    *parameters, x, draws = (
        rng.normal(size=p.type.shape).astype("f") for p in loss.parameters + loss.feeds[:2]
    )
    function = pytensor.function(loss.parameters + loss.feeds, loss.value, pytensor.compile.Mode("py", None))
    frames = x[0].reshape(-1, 12) - x[0].reshape(-1, 12).mean(axis=1, keepdims=True)
    codes = layers.codes(np, parameters, x[:1] + training.NOISE * draws[:1])[..., 0]
    expected = np.mean((parameters[-2] @ codes + parameters[-1][:, None] - frames / frames.std()) ** 2)
    assert function(*parameters, x, draws, np.array([1, 0], "f")) == pytest.approx(expected, rel=1e-3)


def leaning(X, known, classes, settings, steps, seed, backend) -> list[np.ndarray]:
    """A network that ignores the clip. Pre-training adds ``seed`` − 1 to the logit of class 0."""
    parameters = [np.zeros(shape, "f") for shape in layers.shapes(settings.widths, classes)]
    parameters[-1][0] = (seed - 1) * bool(settings.pretraining)
    return parameters


@pytest.mark.parametrize(("gain", "kept"), [(1, True), (0, False), (-1, False)])
def test_pretraining_is_kept_only_if_the_validation_clips_favour_it(X, monkeypatch, gain, kept):
    monkeypatch.setattr(procedure, "network", leaning)
    known, held = procedure.Clips.of(Y, slice(20, None)), procedure.Clips.of(Y, slice(4))
    chosen = procedure.search(Runner("c"), X, known, held, 5, procedure.Effort(candidates=6), seed=gain + 1)
    assert chosen.losses == pytest.approx([np.log(5)] * 5)
    assert chosen.pretrained_loss == pytest.approx(np.log(4 + np.exp(gain)) - gain)
    assert bool(chosen.settings.pretraining) == kept
    _, table = tables._searches(dict.fromkeys(["ann", "bob"], Outcome(Y, chosen=chosen)))
    assert re.search(rf"ann, bob .* {chosen.pretrained_loss:.3f} +\| {'yes' if kept else 'no'} ", table)


@pytest.mark.parametrize("seconds", [1, 120, 450, 5000])
def test_the_effort_keeps_to_its_time(seconds):
    effort = procedure.Effort.within(seconds)
    steps = effort.candidates * effort.trial_steps + effort.networks * effort.steps
    assert steps <= seconds / 0.055 + 1
    assert effort.search_seconds + effort.training_seconds == pytest.approx(steps * READER_STEP)
    assert bool(effort.candidates) == (seconds >= 450)


def test_a_picture_hides_no_clip_a_still_one_is_doubted_and_no_model_is_replaced(tutorial, tmp_path, capsys):
    write_frames(tmp_path / "new/moving", CLIPS[0])
    (still := CLIPS[0][[0, 0]])[1, :8, :8] ^= 8  # as a codec may change a block
    write_frames(tmp_path / "new/still", still)
    cv2.imwrite(str(tmp_path / "new/cover.png"), CLIPS[0][0])
    words = ["predict", str(tutorial / "demo.reader"), str(tmp_path / "new"), "-o", str(tmp_path / "o.npz")]
    assert lipread.main(words) == 0
    assert re.search(r"still: nothing moves.*\n.*2 of 2 clips", capsys.readouterr().err)
    (tmp_path / "o.npz").write_bytes((tutorial / "demo.reader").read_bytes())
    assert lipread.main(words) == 2
    assert "is a model, and would be lost" in capsys.readouterr().err


def test_a_prediction_sees_each_end_of_a_clip_both_whole_and_cut():
    ramp = np.repeat(np.linspace(0, 1, views.KEPT[0], dtype="f"), reader.PIXELS // views.KEPT[0])[None]
    times = np.array([view[0, : views.VIEW[0]] for view in views.plain_views(ramp, views.TIMINGS)])
    assert len(times) == 16
    assert len(np.unique(times.round(4), axis=0)) == 8  # a mirror leaves the timing alone
    np.testing.assert_allclose(np.unique(times[:, 0].round(3)), [0.02, 0.09], atol=0.01)
    np.testing.assert_allclose(np.unique(times[:, -1].round(3)), [0.91, 0.98], atol=0.01)
