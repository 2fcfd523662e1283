import pytest

from trodden_runner.importers.reading import read_text
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput

TEXT = 'page.fill("#city", "Zürich €")\n'


def read(tmp_path, data):
    path = tmp_path / "task.py"
    path.write_bytes(data)
    return read_text(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert read(tmp_path, TEXT.encode(encoding)) == TEXT


def test_coding_cookie(tmp_path):
    text = '#!/usr/bin/env python\n# -*- coding: koi8-r -*-\nname = "Иван"\n'
    assert read(tmp_path, text.encode("koi8-r")) == text


@pytest.mark.parametrize("codec", ["nonsense", "hex"])
def test_a_cookie_that_names_no_text_encoding_is_passed_over(tmp_path, codec):
    text = f"# coding: {codec}\n{TEXT}"
    assert read(tmp_path, text.encode()) == text


def test_line_endings(tmp_path):
    assert read(tmp_path, b"a\r\nb\rc\n") == "a\nb\nc\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "not a text file"),
        (bytes(100), "not a text file"),
        (b"\xff\xfea", "not a text file"),
    ],
)
def test_what_is_not_text(tmp_path, data, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, data)


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(BadInput, match="does not exist"):
        read_text(tmp_path / "gone.py")
    with pytest.raises(BadInput, match="is a folder"):
        read_text(tmp_path)


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert read(tmp_path, b"x" * 10) == "x" * 10
    with pytest.raises(BadInput, match="larger than 10 bytes"):
        read(tmp_path, b"x" * 11)
