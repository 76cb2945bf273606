import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from kmesn.data import DataError, load_data

RNG = np.random.default_rng(0)
STREAM = pd.DataFrame(
    {
        "date": pd.date_range("2024-01-10", periods=40, freq="6h"),
        "Temp °C": RNG.normal(0, 10, 40).round(2),
        "CO2": RNG.uniform(500, 3000, 40).round(1),
        "state": np.repeat(["fermé", "größer", "fermé", "open"], 10),
    }
)
CHANNELS = ["Temp °C", "CO2"]
CLEAN = STREAM.to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines(keepends=True)
LONG = pd.DataFrame(
    {
        "id": np.repeat([3, 7, 10, 12], [5, 9, 7, 6]),
        "time": np.concatenate([np.arange(n) for n in (5, 9, 7, 6)]),
        "a": RNG.normal(size=27),
        "b": RNG.normal(size=27),
        "label": np.repeat([1, 2, 1, 2], [5, 9, 7, 6]),
    }
)


@pytest.fixture
def load(tmp_path):
    def write_and_load(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data(tmp_path / name, **options)

    return write_and_load


def dated(spelling):
    return STREAM.to_csv(index=False, date_format=spelling)


def saved(method):
    getattr(STREAM, method)(buffer := io.BytesIO(), index=False)
    return buffer.getvalue()


def with_thousands(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SPELLINGS = {
    "clean.csv": CLEAN,
    "decimal commas.csv": STREAM.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas.csv": STREAM.to_csv(index=False, decimal=","),
    "thousands.csv": STREAM.to_csv(index=False, sep=";", float_format=with_thousands),
    "tabs.tsv": STREAM.to_csv(index=False, sep="\t", decimal=","),
    "spaces.txt": STREAM.to_csv(index=False, sep=" "),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CLEAN.replace("\n", "\r"),
    "titles.csv": "Room 4; winter,,,\nRows,40\n\n" + CLEAN,
    "units.csv": HEADER + ",[°C],[ppm],\n" + "".join(ROWS),
    "dashes.csv": HEADER + "-,-,-,-\n" + "".join(ROWS),
    "empty rows.csv": HEADER + "\n".join(ROWS) + ",,,\n",
    "total.csv": CLEAN + "Total,1,2,\nSource: the meter\n",
    "trailing separator.csv": CLEAN.replace("\n", ",\n"),
    "row numbers.csv": STREAM.to_csv(),
    "row names of R.csv": STREAM.to_csv(index_label=False),
    "newest first.csv": HEADER + "".join(ROWS[::-1]),
    "day first.csv": dated("%d/%m/%Y %H:%M"),
    "month first.csv": dated("%m/%d/%y %I:%M %p"),
    "points.csv": dated("%d.%m.%Y %H:%M:%S"),
    "month names.csv": dated("%A, %B %d, %Y %H:%M"),
    "time zone.csv": dated("%Y-%m-%dT%H:%M:%SZ"),
    "date and clock.csv": dated("%Y/%m/%d;%H:%M").replace("date", "date;clock").replace(",", ";"),
    "serial days.csv": STREAM.assign(date=45301 + np.arange(40) / 4).to_csv(index=False),
    "book.xlsx": saved("to_excel"),
    "table.parquet": saved("to_parquet"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_stream(load, name):
    data = load(SPELLINGS[name], name)
    assert (data.task, data.channel_names) == ("frame_classification", CHANNELS)
    assert_array_equal(data.X[0], STREAM[CHANNELS])
    assert data.y[0].tolist() == STREAM["state"].tolist()
    assert data.times.tolist() == STREAM["date"].tolist()


@pytest.mark.parametrize(
    ("text", "message", "option", "values"),
    [
        ("date,v\n01/02/2024,5\n02/01/2024,7\n", "line 2.*dayfirst", {"dayfirst": True}, [7, 5]),
        ("a;note\n1.234;x\n2.500;x\n", "line 2.*decimal", {"decimal": ","}, [1234, 2500]),
        ("v\n1,5\n2,25\n", "one number or two columns", {"decimal": ","}, [1.5, 2.25]),
        ("time,v\n2,.5\n1,.25\n2,.1\n", "line 4.*time=False", {"time": False}, [0.5, 0.25, 0.1]),
        (
            "v,w\n1.5,a\n2.5,b\n".encode("utf-16-le"),
            "encoding",
            {"encoding": "utf-16-le"},
            [1.5, 2.5],
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(load, text, message, option, values):
    with pytest.raises(DataError, match=message):
        load(text)
    assert load(text, **option).X[0].ravel().tolist() == values


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-11 00:00:00,about 3,900,open", "'about 3' in column 'Temp °C'"),
        ("2024-01-11 00:00:00,inf,900,open", "infinite"),
        ("2024-01-11 00:00:00,3", "2 fields"),
        ("2024-01-11 00:00:00,3,1,900.5,open", "5 fields"),
        ("2024-01-11 00:00:00,3,900,", "target 'state' is missing"),
        ("2024-01-11 00:00:00,3,900,Fermé", "nearly the label"),
        ("2024-13-45 00:00:00,3,900,open", "not a date"),
        ('2024-01-11 00:00:00,3,900,"open', "quote"),
    ],
)
def test_errors_name_the_file_and_the_line(load, row, message):
    with pytest.raises(DataError, match=f"table.csv: line 6.*{message}"):
        load("".join([HEADER, *ROWS[:4], row + "\n", *ROWS[5:]]))


@pytest.mark.parametrize("id_name", ["id", "Sample", "chick"])
@pytest.mark.parametrize("seed", range(3))
def test_long_table_in_any_order(load, id_name, seed):
    rows = LONG.sample(frac=1, random_state=seed) if seed else LONG.sort_values(["time", "id"])
    data = load(rows.rename(columns={"id": id_name}).to_csv())
    assert (data.y.tolist(), data.sequence_ids) == ([1, 2, 1, 2], ["3", "7", "10", "12"])
    for x, (_, sequence) in zip(data.X, LONG.groupby("id"), strict=True):
        assert_array_equal(x, sequence[["a", "b"]])


def test_trials_of_different_people_stay_apart():
    both = pd.concat([LONG.assign(subject="p"), LONG.assign(subject="q")])
    assert load_data(both).groups.tolist() == ["p"] * 4 + ["q"] * 4


@pytest.mark.parametrize(
    "extra",
    [
        {"k": np.arange(40)},
        {"offset": np.arange(40) * 0.02},
        {"stamp": 1.7e9 + np.cumsum(RNG.uniform(1, 9, 40))},
        {"Time (s)": np.cumsum(RNG.uniform(1, 9, 40))},
        {"recordID": RNG.permutation(40)},
        {"Unnamed: 0": RNG.permutation(40)},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_counters_ids_and_stamps_are_no_channels(extra):
    assert load_data(STREAM.drop(columns="date").assign(**extra)).channel_names == CHANNELS


def test_two_possible_targets_are_not_guessed_between():
    frame = STREAM[CHANNELS].assign(door=np.repeat([0, 1], 20), light=np.repeat([0, 1, 0, 1], 10))
    with pytest.raises(DataError, match=r"'door', 'light'.*target="):
        load_data(frame)
    assert load_data(frame, target="LIGHT").channel_names == [*CHANNELS, "door"]
    assert load_data(frame, target="CO2").task == "frame_regression"
    assert load_data(frame, target="CO2", task="forecasting").channel_names == ["CO2"]


def test_gaps_take_earlier_values_of_their_own_sequence(load):
    data = load("id,t,a,b\n1,0,1.5,\n1,1,,4\n1,2,NA,6\n2,0,?,\n2,1,7,\n")
    assert [x.tolist() for x in data.X] == [[[1.5, 4], [1.5, 4], [1.5, 6]], [[7, 5], [7, 5]]]
    assert json.loads(json.dumps(data.summary()))["filled"] == 6


@pytest.mark.parametrize("dropped", [[], ["state"]])
def test_other_files_are_matched_by_name(load, tmp_path, dropped):
    other = STREAM.drop(columns=dropped).rename(columns=str.upper).assign(extra=0.5).iloc[:, ::-1]
    other.to_csv(tmp_path / "a_TEST.csv", index=False)
    data = load(CLEAN, "a_TRAIN.csv")
    assert_array_equal(data.X_test[0], STREAM[CHANNELS])
    assert (data.y_test is None) == bool(dropped)
    unlabelled = load_data(tmp_path / "a_TEST.csv", task="unlabelled", channels=CHANNELS)
    assert_array_equal(unlabelled.X[0], STREAM[CHANNELS])
    with pytest.raises(DataError, match="no column 'CO2'"):
        load_data(STREAM, test=STREAM.drop(columns="CO2"))


@pytest.mark.parametrize("header", [False, True])
def test_one_series_a_row_loses_its_padding(load, header):
    values = RNG.normal(size=(6, 20))
    values[2, 15:] = np.nan
    data = load(pd.DataFrame(values, pd.Index([1, 2] * 3, name="class")).to_csv(header=header))
    assert data.y.tolist() == [1, 2] * 3
    assert_array_equal(data.X[2].ravel(), values[2, :15])


def test_a_wide_table_without_labels_asks_for_its_layout(load):
    text = pd.DataFrame(RNG.normal(size=(30, 20))).to_csv(header=False, index=False)
    with pytest.raises(DataError, match="layout="):
        load(text)
    assert load(text, layout="rows").summary()["sequences"] == 30
    assert load(text, layout="columns").summary()["channels"] == 20


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%b-%y", "%m/%Y", "%Y%m%d", "%YM%m", "%Y,%m", "%Y,%B"]
)
def test_a_monthly_series_keeps_its_dates(load, spelling):
    series = pd.Series(RNG.normal(size=30), pd.date_range("1967-06", periods=30, freq="MS"))
    header = "year,month,y\n" if "," in spelling else "date,y\n"
    data = load(header + "".join(f"{date:{spelling}},{value}\n" for date, value in series.items()))
    assert (data.task, data.season) == ("forecasting", 12)
    assert data.series.to_dict() == series.to_dict()


def test_a_cover_sheet_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["Measured in room 4"]}).to_excel(book, sheet_name="cover")
        STREAM.to_excel(book, sheet_name="stream", startrow=3, startcol=2, index=False)
        LONG.to_excel(book, sheet_name="long")
    assert load_data(tmp_path / "a.xlsx").channel_names == CHANNELS
    assert load_data(tmp_path / "a.xlsx", sheet="long").channel_names == ["a", "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_few_accents_are_enough_to_decode(load, encoding):
    data = load("T °C,µ²\n1.5,2.5\n2.5,1.1\n".encode(encoding))
    assert data.channel_names == ["T °C", "µ²"]


def test_numbered_blocks_are_sequences_whatever_their_name():
    frame = LONG[["a", "label"]].assign(bird=pd.factorize(LONG["id"])[0])
    assert load_data(frame).y.tolist() == [1, 2, 1, 2]


def test_what_numpy_and_pandas_write_comes_back(load, tmp_path):
    np.savetxt(tmp_path / "a.txt", LONG[["a", "b"]], header="a b")
    assert load_data(tmp_path / "a.txt").series.equals(LONG[["a", "b"]])
    assert load(pd.Series([1.5, None, 0.5], name="v").to_csv(index=False)).n_filled == 1
    switch = LONG[["a"]].assign(on=LONG["label"] > 1)
    assert_array_equal(load(switch.to_csv()).y[0], switch["on"].to_numpy(), strict=True)
