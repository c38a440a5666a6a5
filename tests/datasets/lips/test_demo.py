import numpy as np
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.svm import SVC

from reproduction.datasets.lips import find_corpus


def test_it_is_labelled_synthetic_and_always_the_same(cache):
    first, second = (find_corpus("demo", None, cache) for _ in range(2))
    assert first.synthetic
    assert "synthetic" in first.title.lower()
    assert "6 speakers, 5 classes, 120 clips" in first.summary()
    assert all(np.array_equal(a.source, b.source) for a, b in zip(first.clips, second.clips, strict=True))


def test_it_can_be_learned_across_speakers_but_not_perfectly(cache, describe):
    found = describe(find_corpus("demo", None, cache))
    scores = cross_val_score(
        SVC(kernel="linear"),
        np.sqrt(found.features),
        found.labels,
        groups=found.speakers,
        cv=LeaveOneGroupOut(),
    )
    assert 0.5 < scores.mean() < 0.98
