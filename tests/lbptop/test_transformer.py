import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import lbptop
from lbptop import LBPTOP


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_each_row_is_what_describe_gives(noise, n_jobs):
    clips = [noise((2 + seed, 20 + seed, 24), seed) for seed in range(6)]
    settings = {"radius": (1, 2, 3), "blocks": (2, 3), "segments": 2, "overlap": 0.3, "sampling": "nearest"}
    features = clone(LBPTOP(**settings, frames=5, n_jobs=n_jobs)).fit_transform(clips)
    np.testing.assert_array_equal(features, [lbptop.describe(clip, **settings, frames=5) for clip in clips])


def test_files_are_faces_and_arrays_are_mouths_unless_said(portrait, write_video):
    clip = np.stack([portrait] * 2)
    video = write_video("a.avi", clip)
    face, whole = lbptop.describe(lbptop.read_clip(clip)), lbptop.describe(clip)
    np.testing.assert_array_equal(LBPTOP().transform([video, clip]), [face, whole])
    np.testing.assert_array_equal(LBPTOP(mouth="detect").transform(clip[None]), [face])
    np.testing.assert_array_equal(LBPTOP(mouth="cropped").transform(pd.Series([video], [7])), [whole])


@pytest.mark.parametrize("mouth", ["auto", "detect"])
def test_a_box_applies_to_arrays(noise, mouth):
    features = LBPTOP(box=(2, 3, 15, 12), mouth=mouth).transform([noise()])
    np.testing.assert_array_equal(features, [lbptop.describe(noise()[:, 3:15, 2:17])])


def test_a_tuned_pipeline_tells_directions_of_motion_apart(noise):
    labels = np.arange(12) % 2
    clips = [
        np.stack([np.roll(noise((20, 24), seed), t, axis) for t in range(8)])
        for seed, axis in enumerate(labels)
    ]
    search = GridSearchCV(make_pipeline(LBPTOP(blocks=(1, 1)), SVC()), {"lbptop__radius": [1, 2]}, cv=2)
    assert search.fit(clips, labels).best_score_ == 1


def test_names_follow_the_values():
    row = LBPTOP(blocks=(1, 2)).set_output(transform="pandas").transform(np.zeros((1, 2, 9, 9))).iloc[0]
    expected = [f"segment0_row0_column{j}_{plane}_bin57" for j in (0, 1) for plane in ("xy", "xt", "yt")]
    assert row.index[row == 1].tolist() == expected


def test_every_bad_clip_is_named(noise):
    with pytest.raises(lbptop.ClipError, match=r"^gone.avi: No such.*\nclip 2: .*too small"):
        LBPTOP().transform([noise(), "gone.avi", noise((3, 4, 5))])


def test_misuse_is_explained(noise):
    for single in (noise(), "a.avi"):
        with pytest.raises(ValueError, match="in a list"):
            LBPTOP().transform(single)
    with pytest.raises(ValueError, match="radius"):
        LBPTOP(radius=0).fit([noise()])


def test_memory_does_not_grow_with_the_number_of_clips(noise):
    clip = noise((20, 60, 80))

    def peak(clips):
        tracemalloc.start()
        features = LBPTOP().transform([clip] * clips)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest - features.nbytes

    LBPTOP().transform([clip])
    assert peak(100) < peak(5) + clip.nbytes
