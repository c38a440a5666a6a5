import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import lbptop
from lbptop.__main__ import main


@pytest.fixture
def run(tmp_path, monkeypatch, write_video, noise):
    """Run a command line in a folder with two good clips, a.avi and é.avi, and two bad ones."""
    write_video("a.avi", noise((17, 60, 80), 1))
    write_video("é.avi", noise((2, 60, 80), 2))
    (tmp_path / "empty.avi").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    monkeypatch.chdir(tmp_path)
    return lambda line: main(line.split())


def load(path="out.npz"):
    with np.load(path, allow_pickle=False) as file:
        return dict(file)


def test_the_file_holds_features_and_the_settings_that_remake_them(run, noise):
    flags = "--radius 1 2 3 --blocks 2 3 --segments 2 --overlap 0.25 --sampling nearest --frames 6"
    assert run(f"a.avi -o new/out.npz é.avi --box 4 2 70 50 {flags}") == 0
    saved = load("new/out.npz")
    clips = [noise((17, 60, 80), 1), noise((2, 60, 80), 2)]
    expected = [
        lbptop.describe(clip[:, 2:52, 4:74], (1, 2, 3), (2, 3), 2, overlap=0.25, sampling="nearest", frames=6)
        for clip in clips
    ]
    np.testing.assert_array_equal(saved["features"], expected)
    assert saved["names"].tolist() == ["a.avi", "é.avi"]
    assert saved["lengths"].tolist() == [17, 2]
    assert saved["format_version"] == 1
    assert saved["skipped"].size == saved["skipped_reasons"].size == 0
    remade = lbptop.LBPTOP(**json.loads(str(saved["settings"]))).transform(saved["names"])
    np.testing.assert_array_equal(remade, expected)


@pytest.mark.parametrize(
    ("flags", "settings"),
    [("", {}), ("--eyes 130 101 173 103 --size 30 40", {"eyes": ((130, 101), (173, 103)), "size": (30, 40)})],
)
def test_a_full_face(run, portrait, write_video, flags, settings):
    write_video("face.avi", [portrait] * 3)
    assert run(f"face.avi -o out.npz {flags}") == 0
    expected = lbptop.describe(lbptop.read_clip([portrait] * 3, **settings))
    np.testing.assert_array_equal(load()["features"], [expected])


def test_bad_clips_are_all_listed_and_the_old_output_stays(run, capsys):
    Path("out.npz").write_text("old")
    assert run("empty.avi a.avi text.mp4 -o out.npz --mouth cropped") == 1
    lines = capsys.readouterr().err.splitlines()
    assert [line.split(":")[0] for line in lines] == ["empty.avi", "text.mp4", "error"]
    assert "--skip-bad" in lines[-1]
    assert run("empty.avi -o out.npz --skip-bad") == 1
    assert Path("out.npz").read_text() == "old"


def test_skip_bad_records_which_and_why(run, noise):
    assert run("empty.avi a.avi text.mp4 é.avi -o out.npz --mouth cropped --skip-bad --jobs 2") == 0
    saved = load()
    assert saved["names"].tolist() == ["a.avi", "é.avi"]
    expected = [lbptop.describe(noise((17, 60, 80), 1)), lbptop.describe(noise((2, 60, 80), 2))]
    np.testing.assert_array_equal(saved["features"], expected)
    assert saved["skipped"].tolist() == ["empty.avi", "text.mp4"]
    assert saved["skipped_reasons"][0] == "the file is empty"


@pytest.mark.parametrize(("given", "sheet"), [("", "out.preview.png"), ("sheet.PNG", "sheet.PNG")])
def test_the_contact_sheet_shows_every_frame(run, noise, given, sheet):
    assert run(f"a.avi é.avi -o out.npz --mouth cropped --preview {given}") == 0
    image = cv2.imread(sheet, cv2.IMREAD_GRAYSCALE)
    for t, frame in enumerate(noise((17, 60, 80), 1)):
        np.testing.assert_array_equal(image[18 + t // 15 * 61 :, t % 15 * 81 :][:60, :80], frame)
    np.testing.assert_array_equal(image[-61:-1, 81:161], noise((2, 60, 80), 2)[1])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.avi -o a.avi", "must end in .npz"),
        ("a.avi -o out.npz --preview é.avi", "must end in .png"),
        ("a.avi old.npz -o ./old.npz --skip-bad", "also an input"),
        ("frames -o out.npz --preview frames/1.png", "among a clip's frames"),
        ("a.avi -o a.avi/out.npz", "cannot be written"),
        ("a.avi -o out.npz --radius 0", "radius must be"),
        ("a.avi -o out.npz --jobs 0", "jobs must be"),
        ("a.avi -o out.npz --blocks 256 256 --segments 9999", "the limit is"),
        pytest.param("a.avi " * 1001 + "-o out.npz --preview", "at most 1,000", id="long sheet"),
    ],
)
def test_a_refusal_changes_no_file(run, tmp_path, capsys, write_frames, noise, line, cause):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    write_frames({"1.png": noise()[0]})
    Path("old.npz").write_text("old")
    before = contents()
    assert run(f"{line} --mouth cropped") == 1
    assert cause in capsys.readouterr().err
    assert contents() == before


@pytest.mark.parametrize(("fault", "status"), [(OSError(28, "No space left"), 1), (KeyboardInterrupt(), 130)])
def test_a_failed_write_leaves_the_old_file_and_no_scrap(run, tmp_path, monkeypatch, fault, status):
    def fail(stream, **arrays):
        stream.write(b"half")
        raise fault

    Path("out.npz").write_text("old")
    before = set(tmp_path.iterdir())
    monkeypatch.setattr(np, "savez", fail)
    assert run("a.avi -o out.npz --mouth cropped") == status
    assert Path("out.npz").read_text() == "old"
    assert set(tmp_path.iterdir()) == before


def test_the_decoders_add_no_lines_of_their_own(tmp_path):
    bad = tmp_path / "text.mp4"
    bad.write_text("not a video")
    command = [sys.executable, "-m", "lbptop", bad, "-o", tmp_path / "out.npz"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(lbptop.__file__).parents[1])
    assert done.returncode == 1
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == [str(bad), "error"]
