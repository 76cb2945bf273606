import csv
import io

import pandas as pd
import pytest

from kmesn.data.export import to_csv


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", "a;=1", "a\r=1"]
)
@pytest.mark.parametrize("dtype", [object, "str", "category"])
@pytest.mark.parametrize("delimiter", ",;")
def test_text_cannot_become_a_formula(text, dtype, delimiter):
    exported = to_csv(pd.DataFrame({text: pd.Series([text], dtype=dtype)}))
    cells = [cell for row in csv.reader(io.StringIO(exported), delimiter=delimiter) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


def test_numbers_and_plain_text_are_unchanged():
    frame = pd.DataFrame({"score": [-1.5, 2e-9], "label": ["-1", "-2"], "name": ['a, "b"', "é-1"]})
    assert pd.read_csv(io.StringIO(to_csv(frame))).equals(frame.astype({"label": int}))
