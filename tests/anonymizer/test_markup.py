import html

import pytest

from trodden_anonymizer.markup import scrub_html
from trodden_anonymizer.scrubber import Scrubber
from trodden_taskgraph.errors import BadInput


def scrubbed(page, **options):
    return html.unescape(scrub_html(page, Scrubber(**options)))


@pytest.mark.parametrize(
    "page",
    [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>Orders</title></head><body><h1>Orders</h1></body></html>',
        "<html><body><p>Save</p></body></html>",
        '<form action="/admin/orders/add/"><label for="id_qty">Quantity</label><input id="id_qty" name="qty"><input type="submit" value="Mark As Read"></form>',
        "Save <b>and</b> close",
        '<svg><path fill="#e8c547" stroke="#fff"></path></svg>',
        '<tr><td width="120">Total</td></tr>',
        "",
    ],
)
def test_a_page_with_nothing_personal_is_unchanged(page):
    assert scrub_html(page, Scrubber()) == page


@pytest.mark.parametrize(
    ("page", "left"),
    [
        ("<title>Ada Lovelace | Shop</title>", "<title><PERSON> | Shop</title>"),
        ("<p>Edit <b>Will</b> <i>Bro</i>wn now</p>", "<p>Edit <b><PERSON></b><i></i> now</p>"),
        ("<p>Signed in as\n <a>root</a></p>", "<p>Signed in as\n <a><PERSON></a></p>"),
        ("<span>Edit</span><span>lovelace</span>", "<span><PERSON></span><span></span>"),
        (
            '<a href="/user/lovelace/?account=48213&tab=orders">Profile</a>',
            '<a href="/user/<PERSON>/?account=<NUMBER>&tab=orders">Profile</a>',
        ),
        ('<img alt="Photo of Ada" src="data:image/png;base64,AAAA">', '<img alt="Photo of <PERSON>" src="data:,">'),
        (
            '<div id="user-ada" data-user="page" data-lovelace="1"></div>',
            '<div id="user-<PERSON>" data-user="<PERSON>"></div>',
        ),
        ('<input name="note" value="the usual">', '<input name="note" value="<VALUE>">'),
        ('<input type="hidden" name="csrf" value="open">', '<input type="hidden" name="csrf" value="<SECRET>">'),
        ("<textarea>call me later</textarea>", "<textarea><VALUE></textarea>"),
        ('<meta name="author" content="page">', '<meta name="author" content="<PERSON>">'),
        ("<!-- ask Lovelace --><p>Save</p>", "<!-- ask <PERSON> --><p>Save</p>"),
        ('<script>var user = {"name": "Ada"}</script>', '<script>var user = {"name": "<PERSON>"}</script>'),
        ("<html><body></body></html>Lovelace", "<html><body><PERSON></body></html>"),
    ],
)
def test_each_place_on_a_page_is_scrubbed(page, left):
    assert scrubbed(page) == left
    assert scrubbed(scrub_html(page, Scrubber())) == left


def test_a_page_inside_an_attribute_is_scrubbed():
    assert "Lovelace" not in scrubbed('<iframe srcdoc="<p>Love<b>lace</b>, Lovelace</p>"></iframe>')


def test_a_typed_value_is_found_across_tags():
    assert scrubbed("<p>blue <mark>table</mark></p>", known=["blue table"]) == "<p><VALUE><mark></mark></p>"


def test_a_file_that_an_entity_names_is_not_read(tmp_path):
    (tmp_path / "note").write_text("checkout")
    page = f'<!DOCTYPE html [<!ENTITY x SYSTEM "{(tmp_path / "note").as_uri()}">]><html><body>Save &x;</body></html>'
    assert "Save" in scrubbed(page)
    assert "checkout" not in scrubbed(page)


def test_a_page_too_deep_to_read_is_refused_rather_than_cut():
    with pytest.raises(BadInput, match="nested too deeply"):
        scrubbed("<div>" * 5_000 + "Ada")


def test_what_was_chosen_or_written_in_an_editor_is_a_field_value_too():
    html = "<div contenteditable>my <b>secret</b> plan</div>stays<select><option selected>Yes</select><input type=radio checked>"
    scrubbed = scrub_html(html, Scrubber())
    assert [word for word in ("secret", "plan", "selected", "checked", "stays", "Yes") if word in scrubbed] == [
        "stays",
        "Yes",
    ]
