import numpy as np

from reproduction.models.network import Network


def test_predict_decides_near_ties_as_the_features_do():
    rng = np.random.default_rng(0)
    W, u, X = rng.normal(size=(300, 40)) / 4, rng.normal(size=(40, 1)), rng.random((500, 300), "f")
    U = np.hstack([u, u + 1e-6 * rng.normal(size=u.shape), 1.1 * u - 0.05]).astype("f")
    U -= U.mean(axis=0)  # so that each class wins some rows
    network = Network.of([W.astype("f"), U], [np.zeros(40, "f"), np.zeros(3, "f")], np.arange(3))
    predicted, logits = network.predict(X), network.transform(X).astype(float) @ U
    lead = np.diff(np.sort(logits), axis=1)[:, -1]
    assert (lead < 1e-5).any() and (lead > 0.01).any()
    np.testing.assert_array_equal(predicted[lead > 1e-5], logits.argmax(axis=1)[lead > 1e-5])
    assert all(network.predict(X[i : i + 1]) == predicted[i] for i in np.flatnonzero(lead > 1e-5))
    assert network.predict(X[:0]).shape == (0,)


def test_saturation_is_that_of_the_worst_layer():
    # The first layer's codes are the sigmoids of 0, 1, -9 and 9. The second's are a half.
    layers = [(np.float32([[0, 1, -9, 9]]), np.zeros(4, "f")), (np.zeros((4, 3), "f"), np.zeros(3, "f"))]
    assert Network(None, layers).saturation(np.ones((2, 1), "f")) == 50
