"""How much each group of features should count, so that a classifier carries over to a new speaker.

Ridge regression on a weighted sum of Gram matrices gives, in closed form, each row's scores from a model that
never saw the row's speaker. The weights minimise the log loss of those scores.
"""

import numpy as np
from scipy import linalg, optimize
from scipy.special import log_softmax

#: Where the search starts: the kernel's mean diagonal, against a ridge of 1, and the scores' gain.
SCALE, GAIN = 2.0, 10.0
STEPS = 25


def held_out_loss(
    kernel: np.ndarray, gain: float, targets: np.ndarray, speakers: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The summed log loss for one-hot ``targets``, and its gradients by ``kernel`` and by ``gain``.

    The regression has a free intercept. Without it, centred rows would give the left-out speaker's mean away.
    """
    inverse = linalg.inv(kernel + np.eye(len(kernel), dtype=kernel.dtype))
    sums = inverse.sum(axis=0)
    inverse -= np.outer(sums, sums / sums.sum())
    duals = inverse @ targets
    loss, by_gain, left, right = 0.0, 0.0, [], []
    for speaker in np.unique(speakers):
        rows = np.flatnonzero(speakers == speaker)
        block = inverse[np.ix_(rows, rows)]
        residuals = np.linalg.solve(block, duals[rows])
        scores = targets[rows] - residuals
        logs = log_softmax(gain * scores, axis=1)
        by_logits = np.exp(logs) - targets[rows]
        loss -= float(np.sum(logs * targets[rows]))
        by_gain += float(np.sum(by_logits * scores))
        left.append(inverse[rows].T @ np.linalg.solve(block, gain * by_logits))
        right.append(duals - inverse[rows].T @ residuals)
    return loss, np.hstack(left) @ np.hstack(right).T, by_gain


def kernel_weights(grams: np.ndarray, traits: np.ndarray, y: np.ndarray, speakers: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 for ``grams``, of shape (groups, rows, rows) and with a mean diagonal of 1.

    ``traits`` has a row of whole numbers for each group. A log weight is a sum of effects, one for each trait
    and one of the group's own, all with a standard normal prior. So like groups get like weights.
    """
    effects = np.hstack([np.eye(len(grams)), *(trait[:, None] == np.unique(trait) for trait in traits.T)])
    flat, targets = grams.reshape(len(grams), -1), (y[:, None] == np.unique(y)).astype(grams.dtype)

    def weights_at(point: np.ndarray) -> np.ndarray:
        return (SCALE / len(grams) * np.exp(effects @ point[:-1])).astype(grams.dtype)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights, gain = weights_at(point), GAIN * float(np.exp(point[-1]))
        loss, by_kernel, by_gain = held_out_loss(
            (weights @ flat).reshape(grams.shape[1:]), gain, targets, speakers
        )
        gradient = np.append(weights * (flat @ by_kernel.ravel()) @ effects, gain * by_gain)
        return loss + point @ point / 2, gradient + point

    start = np.zeros(effects.shape[1] + 1)
    # The bounds keep a trial step from making the kernel singular in float32.
    found = optimize.minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 1.5)] * len(start),
        options={"maxiter": STEPS},
    )
    weights = weights_at(found.x)
    return weights / weights.sum()
