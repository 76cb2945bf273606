"""kmesn beside ReservoirPy, PyRCN and reservoir-computing, on the same weights and folds.

    python benchmarks/speed.py [cv search folds forecast elbow gram scale commands browser]

Each part prints a Markdown table, and stops if a peer's answer differs from kmesn's.
"""

import argparse
import resource
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import peers
from common import DATA, heading, ms, row, timed
from scipy.stats import gmean
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge

import kmesn

SETTINGS = {"readout": "frames", "alpha": 0.1, "spectral_radius": 0.9, "leakage": 0.3}


@dataclass
class Workload:
    name: str
    X: list
    y: object
    kind: type = kmesn.ESNClassifier
    n_folds: int = 5

    def __post_init__(self):
        frames, lengths = np.concatenate(self.X).astype(float), [len(x) for x in self.X]
        spread = np.where(frames.std(axis=0) > 0, frames.std(axis=0), 1)
        self.scaled = np.split((frames - frames.mean(axis=0)) / spread, np.cumsum(lengths)[:-1])
        y = np.concatenate(self.y) if isinstance(self.y, list) else np.repeat(self.y, lengths)
        labels = self.kind is kmesn.ESNClassifier
        self.Y = (y[:, None] == np.unique(y)).astype(float) if labels else y[:, None]
        probe = self.kind(n_reservoir=2, **SETTINGS)
        found = kmesn.cross_validate(probe, self.X, self.y, self.n_folds, predictions=True)
        if "step" in found.coords:
            self.fold_of = found.sample_fold.values[np.lexsort([found.step, found.sequence])]
        else:
            self.fold_of = np.repeat(
                found.sample_fold.values[np.argsort(found.sequence.values)], lengths
            )


def workloads():
    vowels, door = kmesn.load_data("japanese_vowels"), kmesn.load_data("door")
    yield Workload("Japanese Vowels", vowels.X, vowels.y)
    yield Workload("door (simulated)", door.X, door.y)
    if DATA:
        wafer = kmesn.load_data("WAF")
        yield Workload("Wafer", wafer.X, wafer.y)
        video = kmesn.load_data(DATA / "video/thermal_actions.npz")
        yield Workload("thermal video, 100 clips", video.X[::4], video.y[::4])
        rooms = [kmesn.load_data(path, test=False) for path in sorted(DATA.glob("streams/*.txt"))]
        yield Workload(
            "3 occupancy streams", [r.X[0] for r in rooms], [r.y[0] for r in rooms], n_folds=3
        )
    yield long_series()


def long_series(n=30_000):
    x = np.random.default_rng(0).uniform(-1, 1, (n, 1))
    y = x[:, 0] * np.roll(x[:, 0], 1) + np.roll(x[:, 0], 3)
    return Workload("one long series (simulated)", [x], [y], kmesn.ESNRegressor)


def agree(ours, theirs, who):
    if not np.allclose(ours, theirs, rtol=1e-3):
        sys.exit(f"{who} gives {theirs}, but kmesn gives {ours}.")


def mse_as_in_pyrcn(work, model):
    """The first fold's MSE from kmesn's states, with the intercept penalised as PyRCN does."""
    states, valid = np.concatenate(model.transform(work.X)), work.fold_of == 0
    states = np.column_stack([states, np.ones(len(states))])
    readout = Ridge(model.alpha, fit_intercept=False).fit(states[~valid], work.Y[~valid])
    return np.mean((states[valid] @ np.atleast_2d(readout.coef_).T - work.Y[valid]) ** 2)


def peer_times(work, model, mse):
    """Each library's best time to train and validate the first fold."""
    weights, valid, best = peers.Weights.of(model), work.fold_of == 0, {}
    expected = {"pyrcn": mse_as_in_pyrcn(work, model)}
    for library, setting, run in peers.variants(len(model.bias_), len(work.X)):
        seconds, outputs = timed(
            lambda run=run: run(weights, work.scaled, work.Y, ~valid, valid), 1, 3
        )
        residuals = np.reshape(outputs, work.Y[valid].shape) - work.Y[valid]
        agree(expected.get(library, mse), np.mean(residuals**2), f"{library} ({setting})")
        best[library] = min(seconds, best.get(library, np.inf))
    return best


def fit_and_predict(model, work):
    """Train on four folds and predict the fifth, which is what `peer_times` times."""
    if len(work.X) == 1:
        valid = work.fold_of == 0
        return model.fit([work.X[0][~valid]], [work.y[0][~valid]]).predict([work.X[0][valid]])
    first = work.fold_of[np.cumsum([0, *map(len, work.X)])[:-1]] == 0
    train, valid = np.flatnonzero(~first), np.flatnonzero(first)
    model.fit([work.X[s] for s in train], [work.y[s] for s in train])
    return model.predict([work.X[s] for s in valid])


def cv_case(work, n):
    fitted = work.kind(n_reservoir=n, **SETTINGS).fit(work.X, work.y)
    model = fitted.variant(
        input_init=fitted.centroids_, input_scaling=fitted.settings_["input_scaling"]
    )
    stages = kmesn.Stages(work.X, work.y)
    cold, result = timed(lambda: kmesn.cross_validate(model, work.X, work.y, work.n_folds))
    kmesn.cross_validate(model.variant(leakage=0.5), stages, cv=work.n_folds)
    warm, _ = timed(lambda: kmesn.cross_validate(model, stages, cv=work.n_folds))
    once, _ = timed(lambda: fit_and_predict(model.variant(), work))
    kmeans, _ = timed(lambda: kmesn.auto_input_scaling(fitted, work.X, work.y), 0.3)

    batch, real = peers.padded(work.scaled)
    projected = (batch @ fitted.input_weights_.T).transpose(1, 2, 0).astype(np.float32, order="C")
    weights = peers.Weights.of(fitted)
    baseline, mse = timed(
        lambda: peers.numpy_baseline(weights, projected, real, work.Y, work.fold_of), 1, 3
    )
    agree(result.mse.values, mse, "The NumPy baseline")
    others = peer_times(work, fitted, float(result.mse[0]))
    fastest = min(others, key=others.get)
    whole = work.n_folds * others[fastest]
    ratios = whole / cold, whole / warm, baseline / warm, others[fastest] / once
    against_reservoirpy = work.n_folds * others["reservoirpy"] / cold
    times = ms(kmeans), ms(cold), ms(warm), f"{fastest} {ms(whole)}"
    row(work.name, n, *times, *(f"{r:.1f}×" for r in (against_reservoirpy, *ratios)))
    return ratios


def cv(sizes):
    heading(
        "Cross-validation",
        "Data",
        "N",
        "K-Means",
        "CV, cold",
        "CV, warm",
        "Fastest peer",
        "Cold / ReservoirPy",
        "Cold / fastest",
        "Warm / fastest",
        "Warm / NumPy",
        "Fit + predict / fastest",
    )
    results = [(n, cv_case(work, n)) for work in workloads() for n in sizes]
    small = np.array([ratios for n, ratios in results if n <= 400])
    for name, summary in (("Geometric mean", gmean(small)), ("Lowest", small.min(axis=0))):
        row(name, "≤ 400", *[""] * 5, *(f"{ratio:.1f}×" for ratio in summary))


def search(sizes):
    heading("The 321-step search at N = 50", "Data", "kmesn", "ReservoirPy", "Fastest peer")
    for work in workloads():
        model = work.kind(n_reservoir=50, **SETTINGS)
        run = kmesn.SequentialSearch(model, work.n_folds, refit=False, progress=False)
        seconds, _ = timed(lambda run=run, work=work: run.fit(work.X, work.y), 3, 3)
        mse = float(kmesn.cross_validate(model, work.X, work.y, work.n_folds).mse[0])
        others = peer_times(work, model.fit(work.X, work.y), mse)
        ratios = [
            321 * work.n_folds * t / seconds for t in (others["reservoirpy"], min(others.values()))
        ]
        row(work.name, ms(seconds), *(f"{ratio:.0f}×" for ratio in ratios))


def folds(sizes):
    heading(
        "34 folds against one fit, on 100,000 simulated steps", "Model", "N", "Fit", "CV", "Ratio"
    )
    work = long_series(100_000)
    for n in sizes[:3]:
        models = {
            "regressor": (kmesn.ESNRegressor(n_reservoir=n), work.X, work.y),
            "forecaster": (kmesn.ESNForecaster(n_reservoir=n), work.X[0], None),
        }
        for name, (model, X, y) in models.items():
            fit, _ = timed(lambda m=model, X=X, y=y: m.fit(X, y), 2)
            many, _ = timed(lambda m=model, X=X, y=y: kmesn.cross_validate(m, X, y, cv=34), 2)
            row(name, n, ms(fit), ms(many), f"{many / fit:.2f}")


def forecast(sizes):
    heading("Closed loop, 5,000 steps of Mackey-Glass", "N", "kmesn", "ReservoirPy", "Ratio")
    (series,), steps = kmesn.load_data("mackey_glass").X, 5000
    for n in sizes[:3]:
        options = {"scaling": None, "season": None, "alpha": 1e-3}
        model = kmesn.ESNForecaster(n_reservoir=n, **options).fit(series)
        out = model.output_weights_

        def theirs(layout, model=model, out=out):
            node = peers.reservoirpy_node(peers.Weights.of(model), layout)
            node.initialize(series)
            node.state = {"out": model.last_state_.astype(float)}
            r, u, values = node.state["out"], series[-1], []
            for _ in range(steps):
                u = r @ out[:-2] + u @ out[-2:-1] + out[-1]
                r = node.step(u)
                values.append(u)
            return np.array(values)

        ours, values = timed(lambda model=model: model.predict(steps))
        runs = [
            timed(lambda layout=layout: theirs(layout))
            for layout in (np.asarray, peers.sparse.csr_array)
        ]
        agree(values[:20], runs[0][1][:20], "ReservoirPy")
        best = min(seconds for seconds, _ in runs)
        row(n, ms(ours), ms(best), f"{best / ours:.1f}×")


def elbow(sizes):
    heading(
        "Elbow over ten values of K on door",
        "kmesn",
        "MiniBatchKMeans",
        "Ratio",
        "SSE against theirs",
    )
    X, counts = kmesn.load_data("door").X, [2, 5, 10, 20, 30, 50, 100, 150, 200, 400]
    frames = np.concatenate(X).astype(np.float32) / 255
    ours, sse = timed(lambda: kmesn.elbow(X, counts, scaling="pixels"), 3, 3)
    theirs, inertias = timed(
        lambda: [MiniBatchKMeans(k, random_state=0).fit(frames).inertia_ for k in counts]
    )
    change = sse.values / inertias - 1
    row(
        ms(ours), ms(theirs), f"{theirs / ours:.1f}×", f"{change.min():+.1%} to {change.max():+.1%}"
    )


def gram(sizes):
    heading(
        "One fit from given centroids, and the bare float64 Gram product",
        "Data",
        "N",
        "Fit",
        "Gram",
        "Ratio",
        "Share in BLAS",
    )
    for work in workloads():
        for n in sizes[-2:]:
            fitted = work.kind(n_reservoir=n, **SETTINGS).fit(work.X, work.y)
            model = fitted.variant(input_init=fitted.centroids_)
            fit, _ = timed(lambda m=model, work=work: m.fit(work.X, work.y), 3, 3)
            states = np.random.default_rng(0).random((len(work.Y), n))
            bare, _ = timed(lambda states=states: states.T @ states, 3, 3)
            row(work.name, n, ms(fit), ms(bare), f"{fit / bare:.2f}", f"{min(1, bare / fit):.0%}")


def scale(sizes):
    heading(
        "K-Means (K = 200) and 5-fold CV (N = 400) on door",
        "Frames",
        "Time",
        "Peak memory of the process",
    )
    for n_frames in (41_562, 415_620):
        subprocess.run([sys.executable, __file__, "--frames", str(n_frames)], check=True)


def at_scale(n_frames):
    model = kmesn.ESNClassifier(n_reservoir=400, n_clusters=200, scaling="pixels")
    kmesn.cross_validate(model, kmesn.simulate_door(5000, n_test_frames=0))  # loads the kernels
    data = kmesn.simulate_door(n_frames, sequence_length=5400, n_test_frames=0)
    start = time.perf_counter()
    kmesn.cross_validate(model, data.X, data.y)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    row(f"{n_frames:,}", ms(time.perf_counter() - start), f"{peak:.2f} GB")


def commands(sizes):
    heading("The command line, from start to exit", "Command", "Time")
    program = Path(sys.executable).with_name("kmesn")
    lines = ["--help", "inspect japanese_vowels", "fit japanese_vowels --out model.nc"]
    lines += ["predict model.nc japanese_vowels", "fit door"]
    lines += ["fit video/thermal_actions.npz", "fit streams/datatraining.txt"] if DATA else []
    with TemporaryDirectory() as folder:
        for line in lines:
            words = [program, *(DATA / word if "/" in word else word for word in line.split())]
            run = partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)
            row(f"`kmesn {line}`", ms(timed(run, 5, 3)[0]))


def browser(sizes):
    subprocess.run([sys.executable, Path(__file__).with_name("browser.py")], check=True)


# Linux hands a process's peak memory on to its children, so `scale` comes first.
PARTS = {
    f.__name__: f for f in (scale, cv, search, folds, forecast, elbow, gram, commands, browser)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--sizes", default="50,200,400,1600")
    parser.add_argument("--frames", type=int, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.frames:
        at_scale(arguments.frames)
    else:
        for part in arguments.parts:
            PARTS[part]([int(size) for size in arguments.sizes.split(",")])
