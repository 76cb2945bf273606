"""Slow, plain versions of the method to check the engine against, and small simulated data."""

import numpy as np
from sklearn.linear_model import Ridge


def run_equation_1(u, w_in, w_res, bias, leakage):
    r, states = np.zeros(len(bias)), []
    for frame in u:
        r = (1 - leakage) * r + leakage * np.tanh(w_in @ frame + w_res @ r + bias)
        states.append(r)
    return np.array(states)


def windows(v, lags):
    """Each frame joined with earlier ones; the first frame stands in for those before it."""
    return np.hstack([v[np.maximum(np.arange(len(v)) - lag, 0)] for lag in lags])


def inputs(model, x):
    encoder = model.reservoir_.encoder
    u = windows((np.reshape(x, (len(x), -1)) - encoder.center) / encoder.scale, encoder.lags)
    if encoder.remove_level:
        u = u - u.mean(axis=1, keepdims=True)
    return u if encoder.whitening is None else u @ encoder.whitening


def states(model, x):
    """Eq. 1 in float64 on a fitted model's weights."""
    u = inputs(model, x)
    weights = model.input_weights_, model.recurrent_weights_, model.bias_, model.reservoir_.leakage
    forward = run_equation_1(u, *weights)
    if not model.settings_.get("bidirectional"):
        return forward
    return np.hstack([forward, run_equation_1(u[::-1], *weights)[::-1]])


def pooled(r, n_neurons, washout, n_segments):
    """Last state, spread, maximum, minimum, positive share and segment means, in one vector."""
    last, r = np.concatenate([r[-1, :n_neurons], r[0, n_neurons:]]), r[washout:]
    segment, means = np.arange(len(r)) * n_segments // len(r), []
    for s in range(n_segments):
        means.append(r[segment == s].mean(axis=0) if (segment == s).any() else means[-1])
    return np.concatenate([last, r.std(axis=0), r.max(0), r.min(0), (r > 0).mean(0), *means])


def ridge(features, targets, alpha, standardise=False):
    """scikit-learn's solution as (features + 1, outputs), with the intercept last."""
    scale = np.ones(features.shape[1])
    if standardise:
        scale = features.std(axis=0) + 1e-3 * features.std(axis=0).mean() + 1e-7
    fit = Ridge(alpha=alpha).fit(features / scale, targets)
    return np.vstack([np.atleast_2d(fit.coef_).T / scale[:, None], fit.intercept_])


def readout(features, weights):
    return features @ weights[:-1] + weights[-1]


def closed_loop(model, past, horizon, weights=None):
    """Feed in `past`, and then the model's own predictions."""
    weights = model.output_weights_ if weights is None else weights
    encoder, leakage = model.reservoir_.encoder, model.reservoir_.leakage
    w_in, w_res = model.input_weights_, model.recurrent_weights_
    series, r = np.reshape(past, (len(past), -1)), states(model, past)[-1]
    for ahead in range(horizon):
        u = inputs(model, series)[-1]
        if ahead:
            r = (1 - leakage) * r + leakage * np.tanh(w_in @ u + w_res @ r + model.bias_)
        value = readout(np.append(r, u), weights)
        series = np.vstack([series, value * encoder.scale + encoder.center])
    return series[-horizon:]


def nrmse(true, predicted):
    return np.mean(np.sqrt(np.mean((true - predicted) ** 2, axis=0)) / np.std(true, axis=0))


def one_hot(labels, classes):
    return (np.asarray(labels)[:, None] == np.asarray(classes)).astype(float)


def assert_close(actual, expected, tolerance=1e-6):
    """Equal within `tolerance` of the largest expected value."""
    assert np.shape(actual) == np.shape(expected)
    atol = tolerance * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol, equal_nan=False)


def labelled_sequences(n=36, n_classes=3, channels=3, lengths=(8, 20), noise=0.5, seed=0):
    """Noisy waves whose level and frequency tell their class."""
    rng, y = np.random.default_rng(seed), np.arange(n) % n_classes
    X = []
    for label in y:
        time = np.arange(rng.integers(lengths[0], lengths[1] + 1))[:, None]
        wave = np.sin(0.4 * (1 + label) * time + np.arange(channels))
        level = 1.5 * np.cos(2 * label + 2 * np.arange(channels) * (1 + label))
        X.append(wave + level + noise * rng.standard_normal(wave.shape))
    return X, y


def frame_values(X):
    """A number for each frame that takes one step of memory."""
    return [x[:, 0] + 0.5 * np.append(0, x[:-1, -1]) for x in X]


def frame_labels(X):
    return [np.digitize(values, [-0.5, 0.5]) for values in frame_values(X)]


def seasonal_series(n=300, channels=1, period=12, noise=0.05, seed=0):
    phase = 2 * np.pi * np.arange(n)[:, None] / period + np.arange(channels)
    values = 5 + np.sin(phase) + 0.4 * np.sin(2 * phase)
    values += noise * np.random.default_rng(seed).standard_normal(values.shape)
    return values[:, 0] if channels == 1 else values


def task(name, seed=0):
    """(X, y) for each kind of target."""
    X, y = labelled_sequences(seed=seed)
    if name == "series":
        return seasonal_series(seed=seed), None
    if name.startswith("stream"):
        X = [np.random.default_rng(seed).standard_normal((240, 3))]
    if name == "sequence labels":
        return X, y
    if name == "sequence values":
        return X, np.array([x[:, 0].mean() for x in X])
    return X, frame_labels(X) if name.endswith("labels") else frame_values(X)


def estimator(name, **settings):
    """A small model for `task(name)`."""
    import kmesn

    kinds = {"labels": "ESNClassifier", "values": "ESNRegressor", "series": "ESNForecaster"}
    return getattr(kmesn, kinds[name.split()[-1]])(**{"n_reservoir": 16} | settings)


TASKS = ["sequence labels", "sequence values", "frame labels", "frame values", "series"]
