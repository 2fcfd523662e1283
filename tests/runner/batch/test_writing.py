import csv
import io

import pytest

from trodden_runner.batch import writing
from trodden_runner.batch.results import BatchResult, RowResult
from trodden_runner.result import Download, ListRead, Result


def cells(outputs, delimiter=","):
    text = writing.render(Result("done", "task", 1, outputs), ".csv")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\n=1", '"=1', "＝1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_page_text_never_starts_a_formula_however_the_file_is_split(text, delimiter):
    found = [cell for row in cells({"rows": [{text: text}]}, delimiter) for cell in row]
    assert found and not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in found)


def test_numbers_stay_numbers_and_single_values_stand_beside_each_row():
    outputs = {"rows": [{"Sum": "-12.50"}, {"Sum": "+3", "Note": "a, b"}], "owner": "Ada"}
    assert cells(outputs) == [["Sum", "owner", "Note"], ["-12.50", "Ada", ""], ["+3", "Ada", "a, b"]]


def test_a_row_that_read_only_part_of_a_list_says_so():
    row = RowResult(2, "done", {}, {"parts": ["Nut"]}, lists={"parts": ListRead(1, False, 9)})
    assert "'parts' has only 1 of 9 rows." in writing.render(BatchResult("task", 1, [row]), ".csv")


def test_an_empty_table_beside_a_download_has_its_headers_and_no_row():
    lists = {"rows": ListRead(0, headers=("Name", "Town"))}
    result = Result("done", "t", 1, {"rows": [], "file": "/a.csv"}, downloads=[Download("/a.csv")], lists=lists)
    assert (writing.render(result, ".csv"), writing.render(result, ".jsonl")) == ("Name,Town,file\r\n", "")
