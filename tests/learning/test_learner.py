from functools import partial
from itertools import count
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from scipy import sparse
from sklearn.datasets import load_wine, make_circles, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from reproduction import (
    FineTunedClassifier,
    StackedAutoencoder,
    SwarmClassifier,
    SwarmFeatureLearner,
    SwarmRegressor,
)
from reproduction.learning import procedure
from reproduction.running import worker

FRAME, Y = load_wine(return_X_y=True, as_frame=True)


def learner(seconds=0.05, **settings):
    return SwarmFeatureLearner(seconds, random_state=0, **settings)


@pytest.mark.filterwarnings("ignore:y .* so the features are learned without it")
@parametrize_with_checks([learner(0.01), SwarmClassifier(0.01), SwarmRegressor(0.01)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", [partial(make_circles, factor=0.5), make_moons], ids=["circles", "moons"])
def test_in_a_pipeline_it_solves_what_a_linear_model_cannot(shape):
    X, y = shape(500, noise=0.05, random_state=0)
    X = X * [1000, 0.001] + [5, -3]
    model = make_pipeline(learner(4), LogisticRegression()).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95
    history, best = model[0].history_, model[0].best_params_
    assert len(history) > 3
    assert best["hidden_units"] in history[history.rounds == 2].hidden_units.tolist()


@pytest.mark.parametrize("transformer", [learner(), StackedAutoencoder(4, epochs=1)], ids=["swarm", "stack"])
def test_data_frames_in_and_out(transformer):
    frame = (FRAME / FRAME.max()).set_index(FRAME.index + 100)
    model = make_pipeline(transformer, FineTunedClassifier(StackedAutoencoder(3, epochs=0), epochs=1))
    features = model.set_output(transform="pandas").fit(frame, Y)[0].transform(frame)
    assert features.index.equals(frame.index)
    assert list(features) == list(model[-1].feature_names_in_) == list(model[0].get_feature_names_out())
    if isinstance(transformer, SwarmFeatureLearner):
        np.testing.assert_array_equal(model.predict(frame.iloc[:, ::-1]), model.predict(frame))
    else:
        with pytest.raises(ValueError, match="feature names"):
            model.predict(frame.iloc[:, ::-1])


def test_sparse_rows_give_the_same_features_without_labels():
    X = FRAME.to_numpy()
    dense = learner().fit_transform(X)
    np.testing.assert_array_equal(learner().fit_transform(sparse.csr_array(X)), dense)
    assert dense.std(axis=0).max() > 0.05


def test_a_target_of_no_use_is_named_and_not_used():
    with pytest.warns(UserWarning, match="only 1 class"):
        features = learner().fit_transform(FRAME, np.ones(len(Y)))
    np.testing.assert_array_equal(features, learner().fit_transform(FRAME))


def test_a_quantity_shapes_the_features():
    assert learner().fit(FRAME.drop(columns="alcohol"), FRAME.alcohol).network_.target == "quantity"


def test_no_group_is_on_both_sides_of_the_search(monkeypatch):
    seen, learn = [], procedure.learn
    monkeypatch.setattr(
        procedure, "learn", lambda *given, **more: seen.append(given[1]) or learn(*given, **more)
    )
    groups = np.arange(len(Y)) % 10
    learner().fit(FRAME.assign(group=groups), Y, groups=pd.Series(groups).astype(str))
    train, valid = (set(rows[:, -1]) for rows in (seen[0].training.X, seen[0].validation.X))
    assert not train & valid
    assert len(train | valid) == 10


def test_a_second_fit_reuses_its_work_folder(tmp_path):
    first = learner(work_dir=tmp_path).fit_transform(FRAME, Y)
    written = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    np.testing.assert_array_equal(learner(work_dir=tmp_path).fit_transform(FRAME, Y), first)
    assert written and written == {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}


def test_a_seed_gives_one_model_on_a_slow_machine_too_and_leaves_the_global_generator(monkeypatch):
    before = np.random.get_state()  # noqa: NPY002
    first = learner(1).fit_transform(FRAME, Y)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    # Every task seems to take an hour.
    monkeypatch.setattr(worker, "time", SimpleNamespace(perf_counter=count(step=3600).__next__))
    np.testing.assert_array_equal(learner(1).fit_transform(FRAME, Y), first)


def test_what_cannot_fit_in_memory_is_refused_with_the_figure(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=8e9))
    with pytest.raises(ValueError, match=r"100,000 rows of 50,000 columns.* 8\d\.\d GB .* 8\.0 GB is free"):
        SwarmFeatureLearner().fit(sparse.eye_array(100_000, 50_000))


def test_pandas_missing_values_among_objects_are_nan():
    gappy = FRAME.mask(FRAME > 1000)
    objects = gappy.astype(object).where(gappy.notna(), pd.NA)
    expected = (fitted := learner().fit(objects, Y)).transform(gappy)
    np.testing.assert_array_equal(fitted.transform(objects), expected)
    np.testing.assert_allclose(
        learner().fit(objects.to_numpy(), Y).transform(objects.to_numpy()), expected, atol=1e-4
    )
    with pytest.raises(ValueError, match="NaN"):
        StackedAutoencoder().fit(objects)
