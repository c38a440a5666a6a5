import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs

from reproduction import SwarmClassifier, SwarmRegressor
from reproduction.learning import model_file

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": RNG.normal(1000, 100, 300),
        "colour": RNG.choice(["red", "green", None], 300),
        "ripe": RNG.random(300) < 0.5,
        "shelf": pd.Categorical(RNG.choice(["top", "low"], 300)),
        "picked": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(300, size=300), "D"),
    }
)
YES = ((FRAME.colour == "red") ^ FRAME.ripe).to_numpy()


@pytest.mark.parametrize("names", [(False, True), (7, 10), (-1, 1), ("007", "7")], ids=str)
def test_a_frame_with_text_is_learned_and_labels_keep_their_type_in_a_file(names, tmp_path):
    y = np.array(names)[YES.astype(int)]
    model = SwarmClassifier(0.1, random_state=0).fit(FRAME, y)
    assert model.score(FRAME, y) > 0.97
    model_file.save(model, tmp_path / "model")
    for same in (model_file.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert same.predict(FRAME).dtype == y.dtype
        np.testing.assert_array_equal(same.predict_proba(FRAME.iloc[:, ::-1]), model.predict_proba(FRAME))


@pytest.mark.parametrize("mark", [-1, None, np.nan])
def test_unlabelled_rows_are_no_class(mark):
    X, y = make_blobs(300, 4, centers=3, random_state=0)
    given = [label if row < 30 else mark for row, label in enumerate(y.tolist())]
    model = SwarmClassifier(0.1, random_state=0).fit(X, given)
    assert model.classes_.tolist() == [0, 1, 2]
    assert model.best_params_["reconstruction"] > 0
    assert model.best_params_["push"] > 0
    assert model.score(X, y) > 0.95


def test_a_quantity_comes_back_in_its_units(tmp_path):
    y = 1e6 + 50 * FRAME["size"] + 5000 * FRAME.ripe
    model = SwarmRegressor(0.5, random_state=0).fit(FRAME, y.mask(FRAME.index % 10 == 0))
    assert model.score(FRAME, y) > 0.9
    model_file.save(model, tmp_path / "model")
    np.testing.assert_array_equal(model_file.load(tmp_path / "model").predict(FRAME), model.predict(FRAME))


def test_only_a_wholly_empty_column_gets_a_warning(recwarn):
    model = SwarmClassifier(0.1, random_state=0).fit(FRAME, YES)
    model.predict(FRAME)
    assert not recwarn
    with pytest.warns(UserWarning, match="'colour'"):
        model.predict(FRAME.assign(colour=None))
