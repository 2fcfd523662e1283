import pytest

from trodden_taskgraph import userfile
from trodden_taskgraph.errors import BadInput


def table(*names):
    return "name,amount\n" + "".join(f"{name},12.50\n" for name in names)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(
            ("cp1252", table(one))
            for one in ("Müller", "René", "Zoë José", "Zoë Müller Peña", "O’Brien", "£5", "5 €", "1\xa0234", "a – b")
        ),
        ("cp1252", table("Jürgen Groß", "Käthe Schön", "Ada")),
        ("cp1252", table(*["Ada Byron"] * 3000, "Müller")),
        ("cp1252", table("5 µm")),
        ("cp1252", table("Müller", "£5")),
        ("mac-roman", table("Müller")),
        ("mac-roman", table(*["Ada Byron"] * 3000, "Jürgen Groß")),
        ("cp1250", table("Łucja Żak", "Wałęsa")),
        ("cp1251", table("Иван Петров", "Ольга Смирнова")),
        ("cp932", table("山田太郎", "さくら")),
        *((one, table("Zoë 山田 €")) for one in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
        ("utf-8-sig", "1,2\n"),
        ("utf-8", ""),
    ],
    ids=lambda value: value[-20:],
)
def test_the_encoding_is_detected(encoding, text):
    assert userfile.decode(text.encode(encoding), "rows.csv") == text


@pytest.mark.parametrize(
    ("encoding", "name", "offered"),
    [
        ("cp850", "Müller", "'Müller' in cp850"),
        ("cp1254", "Doğan Güçlü", "'Doğan' in cp1254"),
        ("gb18030", "王丽丽 朴龙", "'王丽丽' in gb18030"),
    ],
)
def test_an_ambiguous_file_is_refused_with_its_readings(encoding, name, offered):
    data = table(name).encode(encoding)
    with pytest.raises(BadInput, match=f"could be .*{offered}.*Give --encoding"):
        userfile.decode(data, "rows.csv", "Give --encoding.")
    assert userfile.decode(data, "rows.csv", encoding=encoding) == table(name)


def test_a_given_encoding_must_exist_and_fit():
    with pytest.raises(BadInput, match="no encoding 'klingon'"):
        userfile.decode(b"a", "rows.csv", encoding="klingon")
    with pytest.raises(BadInput, match="not a text file in utf-8"):
        userfile.decode(b"M\xfcller", "rows.csv", encoding="utf-8")
