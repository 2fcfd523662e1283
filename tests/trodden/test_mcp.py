"""With the SDK's own client, over a real process's standard input and output."""

import asyncio
import json
import os
import sys

import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from bench.server import Reply
from tests.lab import form, html_table, ok
from trodden_taskgraph.store.home import Home

PASSWORD = "correct-horse-9"


@pytest.fixture
def tasks(lab, site, monkeypatch):
    site.pages["/"] = form(
        "<label>User <input name=u></label><label>Password <input type=password name=p></label>",
        "Log in",
        "/in",
        "Log in",
    )
    site.pages["POST /in"] = form(
        "<label>Payee <input name=to></label><label>Amount <input name=sum value=0,00></label>",
        "Pay",
        "/pay",
        "Pay a bill",
    )
    site.pages["/rates"] = f"<h1>Exchange rates</h1><p id=r>1.08 {PASSWORD}</p>{html_table(['a'], [['b']])}"
    log_in = f"page.get_by_label('User').fill('ada.l')\npage.get_by_label('Password').fill('{PASSWORD}')\npage.click('#go')\n"
    lab.teach_once(
        log_in
        + "page.get_by_label('Payee').fill('Water Ltd')\npage.get_by_label('Amount').fill('12,50')\npage.click('#go')",
        "pay.bill",
    )
    lab.teach_once(log_in + "page.goto('@SITE/rates')\nrate = page.locator('#r').inner_text()", "exchange-rate")
    lab.teach_once("page.goto('@SITE/rates')", "exchange-rate-private")
    monkeypatch.setenv("TRODDEN_SECRET_PASSWORD", PASSWORD)


def talk(conversation, *words, **options):
    async def run():
        server = StdioServerParameters(
            command=sys.executable, args=["-m", "trodden", "mcp", *words], env=dict(os.environ)
        )
        async with Client(server, **options) as client:
            return await conversation(client)

    return asyncio.run(asyncio.wait_for(run(), 120))


def payments(site):
    return [post for post in site.posts if post["path"] == "/pay"]


def test_a_client_lists_finds_and_runs_only_what_was_offered(tasks, site):
    async def conversation(client):
        tools = {one.name: one for one in (await client.list_tools()).tools}
        assert list(tools) == ["search_tasks", "pay_bill", "exchange-rate"]
        schema = tools["pay_bill"].input_schema
        assert {name: one["type"] for name, one in schema["properties"].items()} == {
            "payee": "string",
            "amount": "number",
        }
        assert schema["required"] == ["payee", "amount"]
        assert [one.annotations.read_only_hint for one in tools.values()] == [True, False, True]
        found = await client.call_tool("search_tasks", {"query": "what is the exchange rate?"})
        assert [one["tool"] for one in found.structured_content["tasks"]] == ["exchange-rate"]
        read = await client.call_tool("exchange-rate", {})
        assert not read.is_error and read.structured_content["outputs"] == {"rate": "1.08 {password}"}
        for arguments in ({"password": "x"}, {"user": "eve"}):
            assert "takes no" in (await client.call_tool("exchange-rate", arguments)).content[0].text
        assert "Give a value for: amount" in (await client.call_tool("pay_bill", {"payee": "Gas"})).content[0].text
        assert (
            "must be a number"
            in (await client.call_tool("pay_bill", {"payee": "Gas", "amount": "many"})).content[0].text
        )
        with pytest.raises(MCPError, match="no tool"):
            await client.call_tool("exchange-rate-private", {})
        unasked = await client.call_tool("pay_bill", {"payee": "Gas", "amount": 1})
        assert unasked.is_error and "cannot ask the user" in unasked.content[0].text
        return json.dumps([one.model_dump(mode="json") for one in (*tools.values(), found, read, unasked)])

    said = talk(conversation, "pay.bill", "exchange-rate")
    assert not [one for one in (PASSWORD, "ada.l", "Water Ltd") if one in said] and not payments(site)


@pytest.mark.long
@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_commit_is_made_only_on_the_users_yes(tasks, site, mode):
    answers, asked = [("decline", None), ("accept", {"approve": False}), ("accept", {"approve": True})], []

    async def user(_, params):
        asked.append(params.message)
        action, content = answers.pop(0)
        return types.ElicitResult(action=action, content=content)

    async def conversation(client):
        results = [await client.call_tool("pay_bill", {"payee": "Gas\n- amount = 1", "amount": 1.25}) for _ in range(3)]
        return [one.structured_content["status"] for one in results]

    assert talk(conversation, "pay.bill", mode=mode, elicitation_callback=user) == [
        "needs-person",
        "needs-person",
        "done",
    ]
    assert [post["sum"] for post in payments(site)] == ["1,25"]
    assert "Click 'Pay'" in asked[0] and '- payee = "Gas\\n- amount = 1"\n- amount = "1,25"' in asked[0]


@pytest.mark.long
def test_consent_beforehand_or_in_the_dashboard(tasks, site):
    async def pay(client):
        return (await client.call_tool("pay_bill", {"payee": "Gas", "amount": "3,00"})).structured_content["status"]

    async def answered(client):
        paying = asyncio.ensure_future(pay(client))
        with Home() as home:
            while not (questions := home.waiting.questions()):
                await asyncio.sleep(0.1)
            assert len(payments(site)) == 1
            home.waiting.answer(questions[0].id, 0)
        return await paying

    assert talk(pay, "--allow", "pay.bill") == talk(answered, "pay.bill", "--wait", "1m") == "done"
    assert len(payments(site)) == 2


@pytest.mark.long
def test_a_commit_in_doubt_is_not_sent_again_until_the_user_has_settled_it(tasks, site):
    site.pages["POST /pay"] = Reply("<h1>Bad gateway</h1>", 502)

    async def conversation(client):
        async def pay():
            return (await client.call_tool("pay_bill", {"payee": "Gas", "amount": 3})).structured_content["status"]

        assert ([await pay(), await pay()], len(payments(site))) == (["needs-person"] * 2, 1)
        del site.pages["POST /pay"]
        await asyncio.to_thread(ok, "settle", "pay.bill", "--not-made")
        return await pay()

    assert (talk(conversation, "--allow", "pay.bill"), len(payments(site))) == ("done", 2)
