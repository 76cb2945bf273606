import numpy as np
import pandas as pd
import pytest
import reference as ref

from kmesn import SingleSplit, forecast

MODEL = ref.estimator("series")
SERIES = ref.seasonal_series(324, noise=0.2)
PAST, FUTURE = SERIES[:300], SERIES[300:]


def test_baselines_stand_beside_the_forecast_on_its_dates():
    dates = pd.date_range("1990-01-01", periods=324, freq="MS", name="month")
    cv = SingleSplit(validation_size=24)
    result = forecast(MODEL, pd.Series(PAST, dates[:300]), 24, cv=cv, actual=FUTURE)
    np.testing.assert_array_equal(result.time, dates[300:])

    def baselines(past):
        return {"last value": np.full(24, past[-1]), "last season": np.tile(past[-12:], 2)}

    for method, values in (
        baselines(PAST) | {"esn": MODEL.variant().fit(PAST).predict(24)}
    ).items():
        ref.assert_close(result.forecast.sel(model=method)[:, 0], values)
        assert result.test_nrmse.sel(model=method) == pytest.approx(ref.nrmse(FUTURE, values))
    for method, values in baselines(PAST[:-24]).items():
        assert result.validation_nrmse.sel(model=method) == pytest.approx(
            ref.nrmse(PAST[-24:], values)
        )


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_the_band_covers_about_its_level_of_unseen_values(level):
    covered = []
    for seed in range(10):
        series = ref.seasonal_series(424, channels=2, noise=0.2, seed=seed)
        result = forecast(MODEL, series[:400], 24, level=level, actual=series[400:])
        covered.append((result.lower <= result.actual) & (result.actual <= result.upper))
    assert np.mean(covered) == pytest.approx(level, abs=0.08)


def test_one_step_ahead_has_a_band_and_scores():
    result = forecast(MODEL, PAST, 1)
    assert result.lower < result.forecast[0] < result.upper
    assert (
        0
        < result.validation_nrmse.sel(model="esn")
        < result.validation_nrmse.sel(model="last value")
    )


@pytest.mark.filterwarnings("error")
def test_a_constant_series_is_continued():
    result = forecast(MODEL, np.full(80, 3.3), 5)
    np.testing.assert_allclose(result[["forecast", "lower", "upper"]].to_dataarray(), 3.3)


@pytest.mark.parametrize(
    "bad",
    [
        {"level": 90},
        {"horizon": 200},
        {"season": -3},
        {"actual": FUTURE[:3]},
        {"cv": SingleSplit(validation_size=3)},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_bad_requests_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        forecast(MODEL, PAST, **{"horizon": 10} | bad)
