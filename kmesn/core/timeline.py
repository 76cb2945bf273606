"""Give a forecast the shape, the names and the continued index of its series."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Timeline:
    """How a series ends, in plain values that a model file can hold."""

    flat: bool  # (time,) rather than (time, channels)
    columns: list[Any] | None = None  # None for a NumPy array
    index: str = "numbers"  # or "dates", "periods" or "durations"
    last: Any = None
    step: Any = None  # a number, or a pandas frequency
    zone: str | None = None
    name: Any = None

    @classmethod
    def of(cls, series: Any) -> Timeline:
        if not isinstance(series, pd.Series | pd.DataFrame) or not len(series):
            return cls(flat=np.ndim(series) == 1)
        index, flat = series.index, series.ndim == 1
        common = {"columns": [series.name] if flat else list(series.columns), "name": index.name}
        dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
        if dated and not (index.is_monotonic_increasing and index.is_unique):
            raise ValueError("The dates of the series must rise. Sort it, and remove duplicates.")
        if isinstance(index, pd.PeriodIndex):
            return cls(flat, index="periods", last=str(index[-1]), step=index.freqstr, **common)
        if isinstance(index, pd.DatetimeIndex) and len(index) > 2:
            # A zone without a name goes on with the UTC offset that `last` holds.
            zone = getattr(index.tz, "key", None) or getattr(index.tz, "zone", None)
            last, step = index[-1].isoformat(), _frequency(index)
            return cls(flat, index="dates", last=last, step=step, zone=zone, **common)
        rising = index.dtype.kind in "iufm" and len(index) > 1 and index.is_monotonic_increasing
        if rising and isinstance(index, pd.TimedeltaIndex):
            last, step = str(index[-1]), str(_usual_step(index))
            return cls(flat, index="durations", last=last, step=step, **common)
        if rising:
            step = np.quantile(np.diff(index), 0.5, method="lower").item()
            return cls(flat, last=index.to_numpy()[-1].item(), step=step, **common)
        return cls(flat, last=len(index) - 1, step=1, **common)

    def with_columns(self, names: list[str] | None) -> Timeline:
        return replace(self, columns=names) if names and self.columns else self

    def following(self, n: int) -> pd.Index:
        """The next `n` entries of the index."""
        if self.index == "periods":
            return pd.period_range(self.last, periods=n + 1, freq=self.step, name=self.name)[1:]
        if self.index == "durations":
            steps = pd.Timedelta(self.step) * np.arange(1, n + 1)
            return pd.TimedeltaIndex(pd.Timedelta(self.last) + steps, name=self.name)
        if self.index == "numbers":
            return pd.Index(self.last + self.step * np.arange(1, n + 1), name=self.name)
        last = pd.Timestamp(self.last)
        last = last.tz_convert(self.zone) if self.zone else last
        step = pd.DateOffset(months=self.step) if isinstance(self.step, int) else self.step
        return pd.date_range(last, periods=n + 1, freq=step, name=self.name)[1:]

    def continued(self, values: np.ndarray) -> Any:
        if self.columns is None:
            return values[:, 0] if self.flat else values
        if self.flat:
            return pd.Series(values[:, 0], self.following(len(values)), name=self.columns[0])
        return pd.DataFrame(values, self.following(len(values)), self.columns)


def _frequency(dates: pd.DatetimeIndex) -> str | int:
    """A pandas frequency, or a number of months for dates such as the 15th of each month."""
    named = type(dates.freq) is not pd.DateOffset  # whose `freqstr` pandas can't read back
    if regular := (named and dates.freqstr) or pd.infer_freq(dates):
        return pd.tseries.frequencies.to_offset(regular).freqstr
    months = np.diff(dates.year * 12 + dates.month)
    if months.min() > 0 and dates.day.nunique() == 1:
        return int(months.min())
    if months.min() > 0 and dates.is_month_end.all():
        return f"{months.min()}ME"
    step = _usual_step(dates)
    if step != pd.Timedelta(days=step.days):
        return pd.tseries.frequencies.to_offset(step).freqstr
    skips_weekends = step.days == 1 and len(dates) > 10 and dates.day_of_week.max() < 5
    return "B" if skips_weekends else f"{step.days}D"  # calendar days keep their hour in summer


def _usual_step(index: pd.Index) -> pd.Timedelta:
    return index.diff()[1:].value_counts().idxmax()
