import numpy as np
import pandas as pd
import pytest
import reference as ref

from kmesn import ESNForecaster, load_model, save_model

SERIES = ref.seasonal_series()


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (1, {}),
        (1, {"season": None, "window": 3, "dilation": 2, "washout": 30}),
        (3, {"season": 12, "n_seasons": 2, "n_clusters": 4, "scaling": "minmax"}),
        (2, {"season": None, "input_init": "random", "leakage_spread": 10}),
    ],
)
def test_training_and_closed_loop_match_numpy(channels, options):
    series = ref.seasonal_series(channels=channels)
    model = ESNForecaster(n_reservoir=20, alpha=0.1, **options).fit(series)
    u, washout = ref.inputs(model, series), model.settings_["washout"]
    features = np.hstack([model.transform(series)[0], u])
    weights = ref.ridge(features[washout:-1], u[washout + 1 :, -channels:], 0.1)
    ref.assert_close(model.output_weights_, weights, 1e-4)
    assert model.predict(25).shape == (25, *series.shape[1:])
    for history in (None, series[:100]):
        expected = ref.closed_loop(model, series if history is None else history, 25)
        np.testing.assert_allclose(model.predict(25, history).reshape(25, -1), expected, atol=1e-4)


def test_a_season_is_found_and_continued_at_any_offset():
    series = 1e8 + ref.seasonal_series(360)
    model = ESNForecaster().fit(series[:300])
    assert model.settings_["season"] == 12
    assert model.error(series[300:]) == pytest.approx(ref.nrmse(series[300:], model.predict(60)))
    assert model.error(series[300:]) < 0.15


def test_noise_and_random_walks_have_no_season():
    for seed in range(5):
        noise = np.random.default_rng(seed).standard_normal(400)
        for series in (noise, noise.cumsum()):
            assert ESNForecaster(n_reservoir=5).fit(series).settings_["season"] is None


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "series",
    [
        [1, 2],
        np.full(50, 0.1),
        np.arange(60, dtype=np.uint8),
        np.arange(40) % 2 == 0,
        2.0 ** np.arange(60),
    ],
    ids=["two steps", "constant", "bytes", "booleans", "exploding"],
)
def test_odd_series_give_finite_forecasts(series):
    assert np.isfinite(ESNForecaster(n_reservoir=10).fit(series).predict(2000)).all()


def monthly(day):
    return pd.date_range(f"2001-01-{day}", periods=45, freq=pd.DateOffset(months=1))


INDEXES = {
    "days": pd.date_range("2020-02-01", periods=45, name="day"),
    "business days": pd.bdate_range("2020-02-01", periods=45),
    "weeks": pd.date_range("2020-02-01", periods=45, freq="W-WED"),
    "month starts": pd.date_range("2020-01-01", periods=45, freq="MS"),
    "month ends": pd.date_range("2020-01-31", periods=45, freq="ME"),
    "mid-month": monthly(15),
    "years": pd.date_range("1700-01-01", periods=45, freq="YS"),
    "hours into summer time": pd.date_range("2021-03-26 09:00", periods=45, freq="h", tz="CET"),
    "days into summer time": pd.date_range("2021-02-14", periods=45, tz="Europe/Berlin"),
    "fixed offset": pd.date_range("2021-02-14T00:00+05:30", periods=45, freq="15min"),
    "dateutil zone": pd.date_range("2021-01-14", periods=45, tz="dateutil/Europe/Berlin"),
    "monthly periods": pd.period_range("2020-01", periods=45, freq="M"),
    "weekly periods": pd.period_range("2020-01-01", periods=45, freq="W"),
    "fiscal quarters": pd.period_range("2020Q1", periods=45, freq="Q-MAR"),
    "durations": pd.timedelta_range("0s", periods=45, freq="250ms"),
    "numbers": pd.Index(1900 + 5 * np.arange(45)),
    "fractions": pd.Index(np.arange(45) / 4),
}


@pytest.mark.parametrize("name", INDEXES)
def test_a_pandas_index_is_continued_also_from_a_file(name, tmp_path):
    index, model = INDEXES[name], ESNForecaster(n_reservoir=5)
    bare = index[np.r_[1, 0, 2:40]].sort_values()  # as read from a table, without a frequency
    for known in (index[:40], bare, bare.delete(7)):
        save_model(model.fit(pd.Series(SERIES[: len(known)], known, name="load")), tmp_path / "m")
        for forecast in (model.predict(5), load_model(tmp_path / "m").predict(5)):
            assert list(forecast.index) == list(index[40:])
            assert (forecast.name, forecast.index.name) == ("load", index.name)


def test_a_table_keeps_its_columns_and_matches_them_by_name():
    table = pd.DataFrame(ref.seasonal_series(45, 2), INDEXES["days"], ["a", "b"])
    model = ESNForecaster(n_reservoir=10).fit(table)
    assert list(model.predict(3)) == ["a", "b"]
    pd.testing.assert_frame_equal(model.predict(3, table[["b", "a"]]), model.predict(3))
    assert model.error(table[["b", "a"]]) == model.error(table)


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda m: m.fit([1.0, 2.0, np.nan, 4.0]), "step 2"),
        (lambda m: m.fit([]), "at least one frame"),
        (lambda m: m.fit([np.ones((9, 1))] * 2), "one series"),
        (lambda m: m.fit(SERIES, SERIES), "leave y out"),
        (lambda m: m.fit(pd.Series(SERIES[:45], INDEXES["days"][::-1])), "must rise"),
        (lambda m: m.variant(season=400).fit(SERIES), "season"),
        (lambda m: m.fit(SERIES).predict(0), "horizon"),
        (lambda m: m.fit(SERIES).predict(5, SERIES[:4]), "history needs at least 13"),
    ],
)
def test_bad_series_are_refused_with_the_cause(work, message):
    with pytest.raises(ValueError, match=message):
        work(ESNForecaster(n_reservoir=5))
