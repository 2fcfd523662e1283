import asyncio

import pytest

import trodden
from tests.lab import form


def test_sync_async_and_inside_a_running_loop(site, tmp_path):
    site.pages["/"] = form("<label>Amount <input name=a></label>")
    (script := tmp_path / "script.py").write_text(
        site.script("page.get_by_label('Amount').fill('1')\npage.click('#go')")
    )
    home = tmp_path / "elsewhere"
    assert trodden.import_task(script, "pay", home=home) == 1

    async def notebook_cell():
        return trodden.run("pay", {"amount": 2.5}, home=home), await trodden.run_async("pay", {"amount": 3}, home=home)

    assert asyncio.run(notebook_cell()) == (trodden.Result("done", "pay", 1),) * 2
    assert [post["a"] for post in site.posts] == ["1", "2.5", "3"]
    assert (trodden.tasks(home=home), trodden.tasks()) == (["pay"], [])
    assert "amount: str" in trodden.export("pay", home=home)


def test_bad_input_raises():
    with pytest.raises(trodden.UnknownTask):
        trodden.run("nothing")
    with pytest.raises(trodden.BadInput, match="is a NoneType"):
        trodden.run("nothing", {"amount": None})
