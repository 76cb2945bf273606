"""Test errors of kmesn, untuned and tuned, beside MiniRocket. It needs KMESN_DATA and aeon.

    python benchmarks/accuracy.py [sets ideas video forecasts origins] [--seeds 3]

Nothing here chooses a setting from a test split.
"""

import argparse
import warnings
from dataclasses import replace

import numpy as np
from common import DATA, heading, row, timed

import kmesn

SETS = ("JPVOW", "ECG", "LIB", "WAF", "PHAL", "KICK", "ROBOT", "SWE", "CHLO")
SERIES = {  # file, training points, horizon, season
    "Labour": ("unemployment.txt", 350, 10, 12),
    "Gasoline": ("gasoline.csv", 1288, 67, 52),
    "Electricity": ("electricity.csv", 3831, 201, 336),
    "Sunspots": ("sunspot.month.csv", 2001, 200, 132),
}


def minirocket(data, seed):
    from aeon.classification.convolution_based import MiniRocketClassifier

    longest = max(map(len, data.X + data.X_test))
    train, test = (
        np.array([np.pad(x, [(0, longest - len(x)), (0, 0)]).T for x in part])
        for part in (data.X, data.X_test)
    )
    with warnings.catch_warnings(action="ignore"):
        return MiniRocketClassifier(n_jobs=-1, random_state=seed).fit(train, data.y).predict(test)


def untuned(**settings):
    return lambda d, seed: (
        kmesn.ESNClassifier(random_state=seed, **settings).fit(d.X, d.y).predict(d.X_test)
    )


def tuned(**fixed):
    return lambda d, seed: kmesn.tune(d.X, d.y, random_state=seed, progress=False, **fixed).predict(
        d.X_test
    )


def score_methods(title, methods, seeds):
    heading(title, "", *SETS, "Mean", "Seconds")
    sets = [kmesn.load_data(name) for name in SETS]
    for name, method in methods.items():
        for small in ("ROBOT", "PHAL"):  # compiling is not timed, for either library
            data = sets[SETS.index(small)]
            method(replace(data, X=data.X[::5], y=data.y[::5], X_test=data.X_test[:17]), 0)
        errors, seconds = np.zeros((2, len(sets), seeds))
        for number, seed in np.ndindex(errors.shape):
            data = sets[number]
            seconds[number, seed], predicted = timed(lambda m=method, d=data, s=seed: m(d, s), 0)
            errors[number, seed] = 100 * np.mean(predicted != data.y_test)
        means = (f"{error:.1f}" for error in errors.mean(axis=1))
        row(name, *means, f"{errors.mean():.1f}", f"{seconds.sum() / seeds:.1f}")


def sets(seeds):
    methods = {"MiniRocket": minirocket, "ESNClassifier()": untuned(), "kmesn.tune": tuned()}
    methods["kmesn.tune, random input weights"] = tuned(input_init="random")
    score_methods("Test error in %", methods, seeds)


def ideas(seeds):
    """Each row adds one idea to the row above, with the same settings for all sets."""
    steps = {
        "The paper's readout, untuned": {"readout": "frames", "window": 1},
        "+ pooled states": {"readout": "pooled", "n_segments": 1},
        "+ four segments": {"n_segments": 4},
        "+ windows of 4 frames": {"window": 4, "whitening": 0},
        "+ whitening": {"whitening": 1},
        "+ several time scales": {"leakage": 1, "leakage_spread": 30},
        "+ both directions": {"bidirectional": True},
        "+ 1,500 neurons": {"n_reservoir": 1500},
    }
    settings, methods = {}, {}
    for name, added in steps.items():
        settings |= added
        methods[name] = untuned(**settings)
    score_methods("What each idea adds: test error in %", methods, seeds)


def video(seeds):
    data = kmesn.load_data(DATA / "video/thermal_actions.npz")
    last_day = data.groups == np.unique(data.groups)[-1]
    X, y, X_test, y_test = (
        [part[s] for s in np.flatnonzero(m)]
        for m in (~last_day, last_day)
        for part in (data.X, data.y)
    )
    heading("Thermal video: test frame error in %", "", "Each seed", "Mean", "Seconds")

    def tune(**fixed):
        return lambda seed: kmesn.tune(
            X, y, groups=data.groups[~last_day], random_state=seed, progress=False, **fixed
        )

    methods = {
        "ESNClassifier()": lambda seed: kmesn.ESNClassifier(random_state=seed).fit(X, y),
        "+ remove_level": lambda seed: kmesn.ESNClassifier(
            remove_level=True, random_state=seed
        ).fit(X, y),
        "kmesn.tune": tune(),
        "kmesn.tune, random input weights": tune(input_init="random"),
    }
    for name, method in methods.items():
        seconds, models = zip(
            *(timed(lambda m=method, s=s: m(s), 0) for s in range(seeds)), strict=True
        )
        errors = [100 * model.error(X_test, y_test) for model in models]
        row(
            name,
            ", ".join(f"{e:.1f}" for e in errors),
            f"{np.mean(errors):.1f}",
            f"{np.mean(seconds):.1f}",
        )


def forecasts(seeds):
    heading("Forecasts: test NRMSE", "", *SERIES, "Mean")
    scores = {}
    for file, n, horizon, season in SERIES.values():
        series = kmesn.load_data(DATA / "forecast" / file).X[0]
        past, future = series[:n], series[n : n + horizon]
        plain = kmesn.forecast(kmesn.ESNForecaster(), past, horizon, season=season, actual=future)
        found = {
            name: float(plain.test_nrmse.sel(model=name)) for name in ("last value", "last season")
        }
        methods = {
            "ESNForecaster(season=None)": lambda s, x, h: kmesn.ESNForecaster(
                season=None, random_state=s
            ).fit(x),
            "ESNForecaster()": lambda s, x, h: kmesn.ESNForecaster(random_state=s).fit(x),
            "kmesn.tune": lambda s, x, h: kmesn.tune(x, horizon=h, random_state=s, progress=False),
        }
        for name, method in methods.items():
            found[name] = np.mean(
                [method(seed, past, horizon).error(future) for seed in range(seeds)]
            )
        for name, score in found.items():
            scores.setdefault(name, []).append(score)
    for name, values in scores.items():
        row(name, *(f"{value:.2f}" for value in values), f"{np.mean(values):.2f}")


def origins(seeds):
    """One test window is little evidence, so forecast several that end within the training part."""
    heading("Forecasts from six earlier origins: mean NRMSE", "", "ESNForecaster()", "kmesn.tune")
    for name, (file, n, horizon, _) in SERIES.items():
        series, errors = kmesn.load_data(DATA / "forecast" / file).X[0], []
        for seed, end in enumerate(range(n - horizon, 0, -horizon)[:6]):
            plain = kmesn.ESNForecaster(random_state=seed).fit(series[:end])
            tuned = kmesn.tune(series[:end], horizon=horizon, random_state=seed, progress=False)
            errors.append([model.error(series[end : end + horizon]) for model in (plain, tuned)])
        row(name, *(f"{error:.2f}" for error in np.mean(errors, axis=0)))


PARTS = {f.__name__: f for f in (sets, ideas, video, forecasts, origins)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.seeds)
