from itertools import islice

import pytest

from bench.fuzz import trying


@pytest.mark.sample("library.trace", "project.side", "recording.json", "script.py.txt")
@pytest.mark.parametrize("file", trying.SEEDS, ids=lambda file: file.name)
def test_a_damaged_file_is_read_or_refused_with_a_message(file, tmp_path):
    tried = list(islice(trying.tries([file], tmp_path, seed=1), 200))
    assert [one for one in tried if one.fault] == []
    assert {one.read for one in tried} == {True, False}
