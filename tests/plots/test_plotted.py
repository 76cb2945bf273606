"""Each chart draws the numbers that it is given, at their places, and lists them in its table."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from bokeh.palettes import Viridis256
from numpy.testing import assert_allclose, assert_array_equal

import kmesn
from kmesn import plots

RATE = {"long_name": "error rate"}
NAMES = ["shut", "ajar", "open"]


def renderers(layout):
    if hasattr(layout, "renderers"):
        return layout.renderers
    return [r for child in getattr(layout, "children", []) for r in renderers(child)]


def drawn(chart, kind, *properties):
    """For each glyph of a kind, from the bottom up, what the browser takes its properties to be."""

    def resolved(renderer, name):
        spec = renderer.glyph.lookup(name).get_value(renderer.glyph)
        if hasattr(spec, "value"):
            return spec.value
        values = renderer.data_source.data[spec.field]
        shift = getattr(spec.transform, "value", 0)  # a dodge
        return np.add(values, shift) if shift else values

    found = [r for r in renderers(chart.figure) if type(r.glyph).__name__ == kind]
    return [[resolved(renderer, name) for name in properties] for renderer in found]


def same(found, expected):
    """Nested lists of numbers, which may be ragged, agree in length and value."""
    if isinstance(expected, list | tuple | range | np.ndarray):
        assert len(found) == len(expected), (found, expected)
        for pair in zip(found, expected, strict=True):
            same(*pair)
    else:
        assert found == pytest.approx(expected, rel=1e-5, abs=1e-9, nan_ok=True)


def assert_table(chart, columns):
    found = chart.table().reset_index(drop=True)
    pd.testing.assert_frame_equal(found, pd.DataFrame(columns), check_dtype=False)


def marks(chart, column):
    return list(chart.marks.data_source.data[column])


def tick_names(axis):
    return {at: label.text for at, label in axis.major_label_overrides.items()}


def sent(figure, event):
    """The server's sources that the figure's script turns into glyphs in the browser."""
    return figure.js_property_callbacks[f"change:{event}"][0].args


def test_frame_map_puts_frames_and_centroids_on_their_components():
    found = xr.Dataset(
        {
            "position": (("frame", "axis"), [[1, 2], [3, 4], [5, 6]]),
            "centroid": (("cluster", "axis"), [[7, 8], [9, 10]]),
            "explained": ("axis", [0.7, 0.2]),
            "target": ("frame", [2, 0, 1]),
        }
    )
    chart = plots.FrameMap(found, NAMES)
    same(drawn(chart, "Scatter", "x", "y"), [[[1, 3, 5], [2, 4, 6]], [[7, 9], [8, 10]]])
    colours = [dict(chart.key)[name] for name in ("open", "shut", "ajar")]
    assert drawn(chart, "Scatter", "fill_color")[0] == [colours]
    assert chart.figure.xaxis.axis_label == "component 1 (70%)"
    assert chart.figure.yaxis.axis_label == "component 2 (20%)"
    assert_table(
        chart,
        {
            "point": ["frame"] * 3 + ["centroid"] * 2,
            "component 1": [1, 3, 5, 7, 9],
            "component 2": [2, 4, 6, 8, 10],
            "target": ["open", "shut", "ajar", None, None],
        },
    )
    chart.update(found)
    high, low, middle = map(Viridis256.index, drawn(chart, "Scatter", "fill_color")[0][0])
    assert low < middle < high


def test_lines_keep_their_own_steps_and_colours():
    chart = plots.Lines("", "", curves={"a": [3, 1, 2], "b": pd.Series([5, 4], [1, 2])})
    same(drawn(chart, "MultiLine", "xs", "ys"), [[[[0, 1, 2], [1, 2]], [[3, 1, 2], [5, 4]]]])
    [[colours]] = drawn(chart, "MultiLine", "line_color")
    assert dict(chart.key) == {"a": colours[0], "b": colours[1]} and colours[0] != colours[1]
    assert_table(chart, {"step": [0, 1, 2], "a": [3, 1, 2], "b": [np.nan, 5, 4]})


def test_class_balance_has_each_count_above_its_name():
    chart = plots.ClassBalance(NAMES, [5, 2, 9], "frames")
    [[left, right, bottom, top]] = drawn(chart, "Quad", "left", "right", "bottom", "top")
    same([np.add(left, right) / 2, bottom, top], [[0, 1, 2], [0, 0, 0], [5, 2, 9]])
    assert tick_names(chart.figure.children[0].xaxis[0]) == dict(enumerate(NAMES))
    assert_table(chart, {"class": NAMES, "frames": [5, 2, 9]})


@pytest.mark.parametrize(
    ("values", "counts"),  # by the middle of the bin
    [([3, 3, 4, 7], {3: 2, 4: 1, 7: 1}), ([0.0, 0.5, 21.0, 50.0], {1: 2, 21: 1, 49: 1})],
)
def test_histogram_counts_each_value_in_its_bin(values, counts):
    chart = plots.Histogram(np.array(values), "length", "sequences")
    [[left, right, top]] = drawn(chart, "Quad", "left", "right", "top")
    assert {(a + b) / 2: n for a, b, n in zip(left, right, top, strict=True) if n} == counts
    assert_table(chart, {"from": left, "to": right, "sequences": top})


def pictures_of(chart, height, width):
    """One grey level per pixel of each tile, without the gap around it and the magnification."""
    film = sent(chart.figure, "inner_width")["film"].data
    tiles = film["pixels"][0].reshape(-1, *film["shape"][0])[:, 1:-1, 1:-1]
    zoom = tiles.shape[1] // height
    assert tiles.shape[1:] == (height * zoom, width * zoom)
    return tiles[:, ::zoom, ::zoom].astype(int)


def tiles_of(chart):
    return sent(chart.figure, "inner_width")["tiles"].data


def test_mosaic_keeps_the_order_of_tiles_and_pixels():
    last = np.random.default_rng(0).permutation(18).reshape(3, 6)
    tiles = [np.stack([frame[::-1], frame]) for frame in last]
    chart = plots.Mosaic(tiles, (2, 3), tips=["a", "b\nmore", "c"], keys=[7, 8, 9])
    assert_allclose(pictures_of(chart, 2, 3), 1 + 254 * last.reshape(3, 2, 3) / 17, atol=1.5)
    chart.mark({8: "red"})
    assert [colour == "red" for colour in tiles_of(chart)["frame"]] == [False, True, False]
    channels = {f"channel {c}": last[:, c] for c in range(6)}
    assert_table(chart, {"tile": ["a", "b", "c"], "step": 0} | channels)


def test_mosaic_draws_each_channel_of_a_sequence_in_its_tile():
    tiles = [np.array([[-1, 1], [0, 1], [1, -1]]), np.array([[1, 0], [-1, -1]])]
    chart = plots.Mosaic(tiles, like=np.array([[-1, -1], [1, 1]]))
    curves = sent(chart.figure, "inner_width")["curves"].data
    assert curves["tile"] == [0, 0, 1, 1]
    same(curves["xs"], [[-0.42, 0, 0.42]] * 2 + [[-0.42, 0.42]] * 2)
    same(curves["ys"], [0.04 + 0.38 * channel for tile in tiles for channel in tile.T])
    channels = {"channel 0": [-1, 0, 1, 1, -1], "channel 1": [1, 1, -1, 0, -1]}
    assert_table(chart, {"tile": list("00011"), "step": [0, 1, 2, 0, 1]} | channels)


def test_centroids_carry_their_sizes_and_classes_into_a_new_order():
    shapes, order = np.array([[0.0, 1], [2, 3], [5, 4]]), np.array([2, 0, 1])
    clusters = xr.Dataset(
        {
            "centroid": (("cluster", "lag", "channel"), shapes[:, None]),
            "size": ("cluster", [4, 1, 5]),
            "duplicate_of": ("cluster", [-1, 0, -1]),
            "count": (("cluster", "label"), [[1, 3, 0], [0, 0, 1], [5, 0, 0]]),
        }
    )
    chart = plots.Centroids(clusters, (1, 2), NAMES, order)
    assert_allclose(pictures_of(chart, 1, 2)[:, 0], 1 + 254 * shapes[order] / 5, atol=1.5)
    assert tiles_of(chart)["key"] == [2, 0, 1]
    assert tiles_of(chart)["colour"] == [dict(chart.key)[name] for name in NAMES]
    assert tiles_of(chart)["tip"][1] == "Centroid 0: 4 frames\n75% “ajar”, 25% “shut”"
    clear = tiles_of(chart)["frame"][0]
    for chosen, framed in ((None, [False, False, True]), (2, [True, False, True])):
        chart.point_out(chosen)
        assert [colour != clear for colour in tiles_of(chart)["frame"]] == framed

    chart.update(clusters, (1, 2), NAMES, order, difference=True)
    moved = shapes[order] - [2.7, 2.7]  # the mean of all ten frames
    assert_allclose(chart.table()[["channel 0", "channel 1"]], moved)
    assert_allclose(pictures_of(chart, 1, 2)[:, 0], 128 + 127 * moved / 2.7, atol=2)


def test_player_shows_true_predicted_and_wrong_stretches():
    chart, signal = plots.Player(), np.array([0.0, 4, 2, 1, 3, 0])
    sequences, true = np.array([7, 7, 7, 9, 9, 9]), np.array([0, 0, 1, 1, 2, 2])
    chart.update(signal[:, None], sequences, true, NAMES, ["u"], "predictions")
    scores = np.eye(3)[[0, 0, 0, 1, 2, 2]]
    scores[0] = np.nan
    chart.show_predictions(scores)
    rows, label = tick_names(chart.timeline.yaxis[0]), {c: name for name, c in chart.key}
    bands = {name: [] for name in rows.values()}
    for layer in drawn(chart, "Quad", "left", "right", "bottom", "top", "fill_color"):
        for left, right, bottom, top, colour in zip(*layer, strict=True):
            [row] = (name for at, name in rows.items() if bottom < at < top)
            bands[row].append((left, right, label.get(colour)))
    assert bands == {
        "u": [],
        "true": [(0, 2, "shut"), (2, 3, "ajar"), (3, 4, "ajar"), (4, 6, "open")],
        "predicted": [(1, 3, "shut"), (3, 4, "ajar"), (4, 6, "open")],
        "wrong": [(2, 3, None)],
    }
    same(drawn(chart, "VSpan", "x"), [[[3]]])
    [x], [y] = drawn(chart, "MultiLine", "xs", "ys")[0]
    same([x, (y - y.min()) / np.ptp(y)], [np.arange(6) + 0.5, signal / 4])
    assert_table(
        chart,
        {"frame": range(6), "sequence": sequences, "true": np.array(NAMES)[true], "u": signal}
        | {"predicted": [None, "shut", "shut", "ajar", "open", "open"]}
        | {f"score of {name}": scores[:, c] for c, name in enumerate(NAMES)},
    )


def test_player_draws_numeric_predictions_on_the_scale_of_the_target():
    chart, target = plots.Player(), np.array([10.0, 30, 20])
    chart.update(np.zeros((3, 1)), true=target, below="predictions")
    chart.show_predictions(np.array([[20.0], [10], [25]]))
    [[(_, true)], [(predicted,)]] = drawn(chart, "MultiLine", "ys")
    assert true[0] < true[2] < true[1]
    same(predicted, [true[2], true[0], true[1:].mean()])
    same(chart.table()[["true", "predicted"]].values, [[10, 20], [30, 10], [20, 25]])


def test_player_keeps_the_order_of_pixels_and_neurons():
    film = np.random.default_rng(0).permutation(18).reshape(3, 6) * 15
    states = np.array([[1.0, 5], [0, 5], [-1, 5]])
    chart = plots.Player((2, 3))
    chart.update(film, below="states")
    chart.show_states(states)
    assert_array_equal(sent(chart.slider, "value")["film"].data["pixels"], film.ravel())
    [[first]], [[neurons]] = drawn(chart, "Image", "image")
    assert_array_equal(first, film[0].reshape(2, 3))
    assert_array_equal(neurons, [[127, 127, 127], [255, 127, 0]])  # rows run upwards
    assert chart.slider.end == 2
    neurons = {"neuron 0": states[:, 0], "neuron 1": states[:, 1]}
    assert_table(chart, {"frame": range(3), "sequence": 0} | neurons)


def test_eigenvalues_outside_the_unit_circle_stand_out():
    chart = plots.Eigenvalues(np.array([0.5 - 0.2j, 0.8 + 0.8j, -1]))
    [[x, y, (inside, outside, on)]] = drawn(chart, "Scatter", "x", "y", "fill_color")
    same([x, y], [[0.5, 0.8, -1], [-0.2, 0.8, 0]])
    assert inside == on != outside
    assert_allclose(np.hypot(*drawn(chart, "Line", "x", "y")[0]), 1)
    assert_table(chart, {"real part": [0.5, 0.8, -1], "imaginary part": [-0.2, 0.8, 0]})


def test_decay_keeps_zero_on_the_chart_and_exact_in_the_table():
    chart = plots.Decay(xr.DataArray([0.5, 0.01, 0], {"step": [1, 2, 3]}))
    [[x, y]] = drawn(chart, "Line", "x", "y")
    same([x, y[:2]], [[1, 2, 3], [0.5, 0.01]])
    assert 1 < y[2] / chart.figure.y_range.start < 2
    assert_table(chart, {"step": [1, 2, 3], "RMS state difference": [0.5, 0.01, 0]})


def test_activity_dots_the_frames_of_the_cluster():
    state, member = np.array([0.1, 0.9, -0.3, 0.7]), np.array([False, True, False, True])
    chart = plots.Activity(state, member)
    same(drawn(chart, "Line", "x", "y"), [[range(4), state]])
    same(drawn(chart, "Scatter", "x", "y"), [[[1, 3], [0.9, 0.7]]])
    assert_table(chart, {"frame": range(4), "state": state, "in cluster": member})


def test_elbow_rings_the_bend_and_marks_the_current_k():
    k, sse = [2, 4, 8], [90, 20, 10]
    chart = plots.Elbow(xr.DataArray(sse, {"n_clusters": k}, attrs={"suggested": 4}))
    chart.mark(6, 14)
    same(drawn(chart, "Scatter", "x", "y"), [[k, sse], [[4], [20]], [[6], [14]]])
    same(drawn(chart, "Line", "x", "y"), [[k, sse]])
    assert marks(chart, "key") == k
    assert_table(chart, {"centroids K": k, "SSE": sse})


def test_fold_scores_are_the_heights_of_the_bars():
    km, basic = (xr.DataArray(e, dims="fold", attrs=RATE) for e in ([0.1, 0.3], [0.4, 0.2]))
    chart = plots.FoldScores(km, basic)
    bars = {colour: rest for colour, *rest in drawn(chart, "VBar", "fill_color", "x", "top")}
    same(bars[dict(chart.key)["KM-ESN"]], [[0.81, 1.81], [0.1, 0.3]])
    same(bars[dict(chart.key)["basic ESN"]], [[1.19, 2.19], [0.4, 0.2]])
    assert_table(chart, {"fold": [1, 2], "KM-ESN error rate": km, "basic ESN error rate": basic})
    chart.update(basic)
    alone, (_, hidden) = drawn(chart, "VBar", "x", "top")
    same([alone, hidden], [[[1, 2], [0.4, 0.2]], [np.nan] * 2])
    assert_table(chart, {"fold": [1, 2], "error rate": basic})


def test_trail_rings_the_best_km_esn():
    x, km, basic = [4, 5, 6], [np.nan, 0.2, 0.3], [0.5, 0.6, 0.1]
    chart = plots.Trail(xr.DataArray(np.c_[km, basic], attrs=RATE), ["a", "b", "c"], first=4)
    same(drawn(chart, "Scatter", "x", "y"), [[x, basic], [x, km], [[5], [0.2]]])
    assert (marks(chart, "key"), marks(chart, "tip")[1]) == (x, "20.00%\nb")
    assert chart.figure.x_range.start < 4 and chart.figure.x_range.end > 6
    errors = {"KM-ESN error rate": km, "basic ESN error rate": basic}
    assert_table(chart, {"try": x, "settings": ["a", "b", "c"]} | errors)


def test_ridge_path_draws_each_fold_and_their_mean():
    alphas, folds, mean = [0.01, 1, 100], [[4, 1, 6], [2, 3, 8]], [3, 2, 7]
    chart = plots.RidgePath(xr.DataArray(folds, {"alpha": alphas}, ("fold", "alpha")), 0.5)
    same(drawn(chart, "MultiLine", "xs", "ys"), [[[alphas] * 2, folds]])
    same(drawn(chart, "Scatter", "x", "y"), [[alphas, mean]])
    same(drawn(chart, "VSpan", "x"), [[[0.5]]])
    assert marks(chart, "key") == alphas
    assert_table(
        chart, {"ridge α": alphas, "mean error": mean, "fold 1": folds[0], "fold 2": folds[1]}
    )


def test_ridge_path_shows_the_other_values_beside_a_perfect_score():
    scores = xr.DataArray([[0.0, 0.2], [0.0, 0.4]], {"alpha": [1, 10]}, ("fold", "alpha"))
    chart = plots.RidgePath(scores.assign_attrs(RATE))
    perfect, other = marks(chart, "y")
    assert other == pytest.approx(0.3) and 0.01 < perfect < 0.2  # a log axis has no place for 0
    same(drawn(chart, "MultiLine", "ys"), [[[[perfect, 0.2], [perfect, 0.4]]]])
    same(chart.table()["mean error rate"], [0, 0.3])


def test_ridge_path_cuts_off_a_value_that_diverges():
    chart = plots.RidgePath(xr.DataArray([[1e9, 2]], {"alpha": [1, 10]}, ("fold", "alpha")))
    same([marks(chart, "y"), chart.table()["mean error"]], [[200, 2], [1e9, 2]])


def trials(scores, step="random", **settings):
    columns = {"score": scores, "step": np.broadcast_to(step, len(scores))} | settings
    results = xr.Dataset({name: ("trial", values) for name, values in columns.items()})
    results.score.attrs = RATE
    return results.assign_coords(trial=range(len(scores)))


def by_trial(chart, column):
    return [mark for _, mark in sorted(zip(marks(chart, "key"), marks(chart, column), strict=True))]


def test_landscape_rings_the_first_best_trial_and_cuts_off_the_worst():
    leakage, scores = [0.1, 0.2, 0.4, 0.8], [0.3, 0.1, 0.9, 0.1]
    chart = plots.Landscape("leakage", results=trials(scores, leakage=leakage))
    same([by_trial(chart, "x"), by_trial(chart, "y")], [leakage, [0.3, 0.1, 0.5, 0.1]])
    same(drawn(chart, "Scatter", "x", "y")[1], [[0.2], [0.1]])
    assert by_trial(chart, "rank") == [2, 0, 3, 1]
    assert_table(chart, {"trial": range(4), "leakage": leakage, "error rate": scores})


@pytest.mark.parametrize("other", [np.nan, np.inf])
def test_landscape_does_not_ring_a_trial_that_diverged(other):
    results = trials([0.3, other, 0.1], leakage=[0.1, 0.2, 0.4], bias_scaling=[1, 2, 3])
    for y, ring in ((None, 0.1), ("bias_scaling", 3)):
        chart = plots.Landscape("leakage", y, results=results)
        same(drawn(chart, "Scatter", "x", "y")[1], [[0.4], [ring]])


def test_landscape_tells_the_other_trials_apart_beside_a_perfect_one():
    results = trials([0.2, 0, 0.1], leakage=[0.1, 0.2, 0.4], bias_scaling=[1, 2, 3])
    same(by_trial(plots.Landscape("leakage", results=results), "y"), [0.2, 0, 0.1])
    chart = plots.Landscape("leakage", "bias_scaling", results=results)
    shades = [Viridis256.index(colour) for colour in by_trial(chart, "colour")]
    assert_allclose(shades, [0, 255, 127.5], atol=0.5)
    assert [name for name, _ in chart.key] == ["0.00%", "10.00%", "20.00%"]


def test_landscape_of_two_settings_colours_the_trials_of_their_step():
    steps = ["scaling and radius"] * 3 + ["leakage"]
    x, y = [1, 2, 3, 4], [0.5, 0.6, 0.7, 0.8]
    results = trials([0.4, 0.1, 0.2, 0.05], steps, input_scaling=x, spectral_radius=y)
    chart = plots.Landscape("input_scaling", "spectral_radius", results=results)
    same([by_trial(chart, "x"), by_trial(chart, "y")], [x[:3], y[:3]])
    same(drawn(chart, "Scatter", "x", "y")[1], [[2], [0.6]])
    shades = [Viridis256.index(colour) for colour in by_trial(chart, "colour")]
    assert_allclose(shades, [0, 255, 127.5], atol=0.5)
    assert [name for name, _ in chart.key] == ["10.00%", "20.00%", "40.00%"]
    settings = {"input scaling": x[:3], "spectral radius": y[:3]}
    assert_table(chart, {"trial": range(3)} | settings | {"error rate": [0.4, 0.1, 0.2]})


def test_comparison_gives_each_kind_its_mean_and_range_over_seeds():
    errors = np.array([[[1, 2, 6], [3, 4, 8]], [[5, 7, 9], [0, 1, 5]]]) / 10
    axes = {"kind": ["basic", "dense"], "n_reservoir": [50, 200], "seed": [0, 1, 2]}
    chart = plots.Comparison(xr.Dataset({"error": xr.DataArray(errors, axes, attrs=RATE)}))
    means = {colour: rest for colour, *rest in drawn(chart, "Scatter", "fill_color", "x", "y")}
    bars = {colour: rest for colour, *rest in drawn(chart, "Segment", "line_color", "y0", "y1")}
    basic, dense = (dict(chart.key)[name] for name in ("basic ESN", "dense KM-ESN"))
    same([means[basic][1], *bars[basic]], [[0.3, 0.5], [0.1, 0.3], [0.6, 0.8]])
    same([means[dense][1], *bars[dense]], [[0.7, 0.2], [0.5, 0], [0.9, 0.5]])
    assert_allclose([means[basic][0], means[dense][0]], [[50, 200]] * 2, rtol=0.02)
    places = pd.MultiIndex.from_product(axes.values(), names=axes).to_frame(index=False)
    assert_table(chart, places.assign(**{"error rate": errors.ravel()}))


def test_cluster_growth_has_the_mean_and_range_at_each_k():
    axes = {"n_clusters": [10, 40], "seed": [0, 1, 2]}
    chart = plots.ClusterGrowth(xr.DataArray([[1, 2, 6], [3, 4, 8]], axes, attrs=RATE))
    same(drawn(chart, "Scatter", "x", "y"), [[[10, 40], [3, 5]]])
    same(drawn(chart, "Segment", "x0", "y0", "y1"), [[[10, 40], [1, 3], [6, 8]]])
    places = {"n_clusters": [10] * 3 + [40] * 3, "seed": [0, 1, 2] * 2}
    assert_table(chart, places | {"error rate": [1, 2, 6, 3, 4, 8]})


def test_scheme_diagram_shows_who_trains_and_who_validates():
    X, y = np.random.default_rng(0).normal(size=(6, 5, 1)), np.arange(6.0)
    cv = [([2, 3, 4, 5], [0, 1]), ([0, 1, 5], [2, 3])]
    chart = plots.SchemeDiagram(kmesn.describe_folds(kmesn.ESNRegressor(), X, y, cv))
    blocks = [(1, 0, 2, 1), (1, 2, 6, 0), (2, 0, 2, 0), (2, 2, 4, 1), (2, 5, 6, 0)]
    colours = [dict(chart.key)[name] for name in ("train", "validate")]
    [[*places, fills]] = drawn(chart, "HBar", "y", "left", "right", "fill_color")
    assert sorted(zip(*places, map(colours.index, fills), strict=True)) == blocks
    assert (
        sorted(map(tuple, chart.table()[["fold", "start", "stop", "validates"]].values)) == blocks
    )
    assert chart.figure.xaxis.axis_label == "sequence"


def test_confusion_has_predictions_across_and_the_truth_down():
    counts = xr.DataArray([[5, 0, 2], [1, 3, 0], [0, 0, 4]], {"actual": NAMES, "predicted": NAMES})
    chart = plots.Confusion(counts)
    [[x, y, texts]] = drawn(chart, "Text", "x", "y", "text")
    cells = {(0, 0): "5", (2, 0): "2", (0, 1): "1", (1, 1): "3", (2, 2): "4"}
    assert dict(zip(zip(x, y, strict=True), texts, strict=True)) == cells
    [[*places, colours]] = drawn(chart, "Rect", "x", "y", "fill_color")
    same(places, [x, y])
    assert [colour == dict(chart.key)["right"] for colour in colours] == list(x == y)
    at = texts.index("2")
    assert (marks(chart, "key")[at], marks(chart, "tip")[at]) == ("0,2", "shut, taken for open: 2")
    plot = chart.figure
    assert (plot.xaxis.axis_label, plot.yaxis.axis_label) == ("predicted", "true")
    assert tick_names(plot.xaxis[0]) == tick_names(plot.yaxis[0]) == dict(enumerate(NAMES))
    assert plot.y_range.start > plot.y_range.end
    columns = {"shut": [5, 1, 0], "ajar": [0, 3, 0], "open": [2, 0, 4]}
    assert_table(chart, {"true \\ predicted": NAMES} | columns)


def test_agreement_has_the_truth_across_and_predictions_up():
    dims = ("sample", "output")
    chart = plots.Agreement(
        xr.Dataset({"actual": (dims, [[1, 9], [2, 9]]), "predicted": (dims, [[3, 8], [4, 8]])})
    )
    same(drawn(chart, "Scatter", "x", "y"), [[[1, 2], [3, 4]]])
    assert (chart.figure.xaxis.axis_label, chart.figure.yaxis.axis_label) == ("true", "predicted")
    assert_table(chart, {"true": [1, 2], "predicted": [3, 4]})


SERIES = np.c_[np.zeros(10), 100 + np.arange(10)]


def test_backtest_draws_a_line_for_each_fold_over_the_steps_it_forecast():
    steps, predicted = [5, 6, 7, 8, 9], [1, 2, 3, 4, 5]
    validation = xr.Dataset(
        {"predicted": (("sample", "output"), np.c_[np.zeros(5), predicted])},
        {"step": ("sample", steps), "sample_fold": ("sample", [0, 0, 1, 1, 1])},
    )
    chart = plots.Backtest(SERIES, validation, channel=1)
    same(drawn(chart, "Line", "x", "y"), [[range(4, 10), range(104, 110)]])
    same(drawn(chart, "MultiLine", "xs", "ys"), [[[[5, 6], [7, 8, 9]], [[1, 2], [3, 4, 5]]]])
    assert 100 < chart.figure.y_range.start < 104 and chart.figure.y_range.end > 109
    known = {"fold": [1, 1, 2, 2, 2], "step": steps, "series": range(105, 110)}
    assert_table(chart, known | {"forecast": predicted})


def test_forecast_starts_one_step_after_the_series():
    def second_channel(values, *dims):
        return (*dims, "time", "channel"), np.stack([np.zeros_like(values), values], axis=-1)

    ahead = {"esn": [111, 112], "last value": [109, 109], "last season": [108, 109]}
    band = {"lower": [110, 110], "upper": [112, 114]}
    result = xr.Dataset(
        {name: second_channel(values) for name, values in (band | {"actual": [120, 121]}).items()}
        | {"forecast": second_channel(list(ahead.values()), "model")},
        {"model": list(ahead), "time": [10, 11]},
    )
    chart = plots.Forecast(SERIES, result, channel=1)
    [[xs, ys, colours]] = drawn(chart, "MultiLine", "xs", "ys", "line_color")
    same(xs, [range(-5, 3), [1, 2], [1, 2], [1, 2]])
    same(ys, [[*range(104, 110), 120, 121], *ahead.values()])
    assert colours == [dict(chart.key)[n] for n in ("series", "ESN", "last value", "last season")]
    same(drawn(chart, "VArea", "x", "y1", "y2"), [[[1, 2], *band.values()]])
    assert_table(chart, {"time": [10, 11]} | band | ahead)
