from collections import Counter
from dataclasses import replace

import pytest

from reproduction.datasets.lips import find_corpus


@pytest.mark.parametrize(
    ("name", "speakers", "classes", "repeats"), [("avletters", 10, 26, 3), ("miracl", 15, 10, 10)]
)
def test_every_clip_is_found(real_data, cache, describe, name, speakers, classes, repeats):
    corpus = find_corpus(name, real_data, cache)
    counts = Counter((clip.speaker, clip.label) for clip in corpus.clips)
    assert len(corpus.classes) == classes
    assert list(counts.values()) == [repeats] * speakers * classes
    assert not corpus.unused
    sample = replace(corpus, clips=corpus.clips[::23])
    assert describe(sample).features.shape == (len(sample.clips), 1770)
