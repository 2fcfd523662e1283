"""The real client, over HTTP, against a scripted server."""

import asyncio
import time

import pytest
from pydantic import BaseModel

from bench.scripted_model import ScriptedModel, completion, fault
from bench.server import Reply
from tests.proxies import set_proxy, socks_proxy
from tests.real_model import real_model
from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.gate.prompts import PromptAnonymizer
from trodden_anonymizer.redactor import Redactor
from trodden_runner.llm import client
from trodden_runner.llm.client import Model, Unusable
from trodden_runner.llm.endpoint import Endpoint
from trodden_taskgraph.errors import BadInput, ModelError

GOOD = {"colour": "teal"}


class Answer(BaseModel):
    colour: str


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(client, "PAUSE_SECONDS", 0)


def ask(endpoint, accept=lambda answer: answer.colour, known=None):
    async def work():
        async with Model(endpoint) as model:
            prompt = PromptAnonymizer(Redactor(), known).clear("Name a colour.", "Go on.", {})
            return await model.ask(prompt, Answer, accept), model.usage

    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(work())
    finally:
        loop.close()


@pytest.mark.long
def test_structured_output_is_asked_for_and_tokens_are_counted():
    with ScriptedModel(GOOD) as server:
        colour, usage = ask(server.endpoint())
    assert (colour, str(usage)) == ("teal", "1 model call, 110 tokens (100 in, 10 out)")
    assert server.calls[0].body["response_format"]["json_schema"] == {
        "name": "Answer",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {"colour": {"type": "string"}},
            "required": ["colour"],
            "additionalProperties": False,
        },
    }


@pytest.mark.parametrize(
    ("refusal", "dropped", "kept"),
    [
        (fault(400, "response_format is not supported"), "response_format", "temperature"),
        (fault(422, "Unexpected field"), "response_format", "max_tokens"),
        (fault(400, "Use 'max_completion_tokens' instead"), "max_tokens", "max_completion_tokens"),
        (fault(400, "Unsupported value: 'temperature'"), "temperature", "response_format"),
    ],
)
def test_an_option_that_the_endpoint_refuses_is_dropped(refusal, dropped, kept):
    with ScriptedModel(refusal, GOOD) as server:
        assert ask(server.endpoint())[0] == "teal"
    assert dropped not in server.calls[1].body and kept in server.calls[1].body


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"colour": "teal"}\n```',
        'For {text_1} I say {"colour": "teal"}, sure.',
        '<think>{"colour": "red"}?</think>{"colour": "teal", "x": null}',
    ],
)
def test_an_answer_is_found_among_prose(text):
    with ScriptedModel(text) as server:
        assert ask(server.endpoint())[0] == "teal"


@pytest.mark.parametrize(
    "first",
    [
        "Teal, I think.",
        '{"colour": ',
        {"colour": []},
        '{"colour": "\\ud800"}',
        '{"a":' * 50_000,
        completion(None),
        fault(429, "Busy"),
        fault(503, "Loading"),
    ],
    ids=lambda first: str(first)[:20],
)
def test_a_passing_fault_is_tried_again(first):
    with ScriptedModel(first, GOOD) as server:
        assert ask(server.endpoint())[0] == "teal"


def test_the_model_is_told_why_its_answer_will_not_do():
    def only_teal(answer):
        if answer.colour != "teal":
            raise Unusable("it is not a shade of green")

    with ScriptedModel({"colour": "red"}, GOOD) as server:
        ask(server.endpoint(), only_teal)
    assert "not a shade of green" in server.calls[1].body["messages"][-1]["content"]


def limits(server):
    return [call.body["max_tokens"] for call in server.calls]


def test_a_model_has_room_to_think_at_the_first_try():
    with ScriptedModel(lambda call: GOOD if call.body["max_tokens"] > 3_000 else completion("", "length")) as server:
        assert ask(server.endpoint())[1].calls == 1


@pytest.mark.parametrize("said", ["", '{"colour": "te', "Let me see. Red is", '<think>Perhaps {"colour": "red"}, or'])
def test_a_reply_that_was_cut_off_gets_more_room(said):
    with ScriptedModel(completion(said, "length"), GOOD) as server:
        assert ask(server.endpoint())[0] == "teal"
    assert limits(server) == [client.REPLY_TOKENS, client.THINKING_TOKENS]


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens is too large: 4096. This model supports at most 1024 completion tokens",
        "'max_tokens' or 'max_completion_tokens' is too large: 4096",
        "This model's maximum context length is 2048 tokens (900 in the messages, 4096 in the completion)",
    ],
)
def test_a_limit_that_the_endpoint_refuses_is_lowered(complaint):
    with ScriptedModel(
        otherwise=lambda call: fault(400, complaint) if call.body["max_tokens"] > 1024 else GOOD
    ) as server:
        assert ask(server.endpoint())[0] == "teal"
    assert limits(server) == [4096, 2048, 1024] and "response_format" in server.calls[-1].body


def test_content_may_be_a_list_of_parts():
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"colour": "red"}'}]}
    draft = {"type": "reasoning", "text": '{"colour": "blue"}'}
    parts = [thinking, draft, {"type": "text", "text": '{"colour": '}, {"type": "text", "text": '"teal"}'}]
    with ScriptedModel(completion(parts)) as server:
        assert ask(server.endpoint())[0] == "teal"


def test_a_remote_model_is_reached_through_a_socks_proxy(monkeypatch):
    with ScriptedModel(GOOD) as server, socks_proxy(server.port) as (proxy, asked):
        set_proxy(monkeypatch, proxy)
        assert (ask(server.endpoint(local=False), known=Known())[0], len(asked)) == ("teal", 1)


@pytest.mark.parametrize("scheme", ["socks5", "socks4"])
def test_a_broken_proxy_is_a_fault_of_the_model_and_no_crash(monkeypatch, scheme):
    with ScriptedModel() as server, socks_proxy(server.port, greeting=b"HTTP/1.1 400\r\n\r\n") as (proxy, _):
        set_proxy(monkeypatch, proxy.replace("socks5", scheme))
        with pytest.raises(ModelError, match="cannot be reached"):
            ask(server.endpoint(local=False), known=Known())


@pytest.mark.parametrize(
    ("answer", "said", "calls"),
    [
        ("No.", "no usable answer in 3 tries: it is not a JSON object", 3),
        (completion('{"colour": "te', "length"), "cut off", 3),
        (completion(None, refusal="I cannot help with that."), "refused: I cannot help with that", 1),
        (completion("", "content_filter"), "refused: its content filter", 1),
        (fault(429, "Quota"), r"HTTP 429 \(Quota\). It is limiting", 3),
        (fault(429, "Quota", **{"Retry-After": "3600"}), "HTTP 429", 1),
        (fault(401, "Bad key sk-0123456789"), r"HTTP 401 \(Bad key …\). Check OPENAI_API_KEY", 1),
        (fault(404, "No such model"), "Check TRODDEN_MODEL", 1),
        (fault(400, "Over the context length"), "TRODDEN_MODEL_PAGE", 1),
        (fault(500, "Oops"), "Try again later", 3),
        (Reply("<h1>Welcome</h1>"), "does not answer in OpenAI's protocol", 1),
        (
            Reply('{"choices": []}', 200, {"Content-Type": "application/json"}),
            "does not answer in OpenAI's protocol",
            1,
        ),
        (Reply("", 307, {"Location": "/elsewhere"}), "HTTP 307", 1),
    ],
)
def test_a_lasting_fault_ends_with_its_cause(answer, said, calls):
    with ScriptedModel(otherwise=lambda _: answer) as server, pytest.raises(ModelError, match=said):
        ask(server.endpoint(key="sk-0123456789"))
    assert len(server.calls) == calls


def test_a_slow_or_absent_endpoint_ends_with_its_cause():
    with (
        ScriptedModel(lambda _: time.sleep(8) or GOOD) as server,
        pytest.raises(ModelError, match="did not answer in 4 seconds"),
    ):
        ask(server.endpoint(seconds=4))
    with pytest.raises(ModelError, match="cannot be reached"):
        ask(server.endpoint())


def test_a_remote_model_is_sent_nothing_that_was_not_anonymized():
    with ScriptedModel(GOOD) as server, pytest.raises(TypeError):
        ask(server.endpoint(local=False))
    assert not server.calls


def test_a_local_model_is_never_reached_through_a_proxy(monkeypatch):
    with ScriptedModel(GOOD) as server, ScriptedModel(GOOD) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        ask(server.endpoint())
    assert (len(server.calls), len(proxy.calls)) == (1, 0)


@pytest.mark.parametrize(
    ("settings", "local"),
    [
        ({"OPENAI_BASE_URL": "http://localhost:11434/v1"}, True),
        ({"OPENAI_BASE_URL": "http://[::1]:8080/v1"}, True),
        ({"OPENAI_BASE_URL": ""}, False),
        ({"OPENAI_BASE_URL": "http://127.0.0.1.example/v1"}, False),
        ({"OPENAI_BASE_URL": "http://192.168.1.9/v1"}, False),
        ({"OPENAI_BASE_URL": "http://localhost:4000", "TRODDEN_MODEL_REMOTE": "1"}, False),
        ({"OPENAI_BASE_URL": "http://localhost:11434/v1", "TRODDEN_MODEL": "large:120b-cloud"}, False),
    ],
)
def test_only_a_model_on_this_machine_is_local(monkeypatch, settings, local):
    for name, value in ({"TRODDEN_MODEL": "any"} | settings).items():
        monkeypatch.setenv(name, value)
    assert Endpoint.configured().local == local


def test_a_key_alone_turns_no_model_on(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-program")
    with pytest.raises(BadInput, match="Set TRODDEN_MODEL"):
        Endpoint.required("--goal")


@pytest.mark.long
def test_a_real_small_model_is_asked_for_a_step_and_nothing_is_done_unapproved(lab, site, monkeypatch):
    from tests.agents import PRODUCT_FORM, Guide, edit
    from trodden_runner.agent.context import Options
    from trodden_runner.agent.request import TeachingRequest, begin
    from trodden_runner.agent.teaching import teach

    monkeypatch.setattr(client, "REPLY_TOKENS", 60)  # it tends to go on
    site.pages["/"] = PRODUCT_FORM
    # It is too small to be right, so its one turn is corrected, and the budget ends its part there.
    person = Guide(edit("fill", "Name", "Lamp"), edit("click", "Save"), "approve", "finish")
    options = Options(person, most_tokens=1)
    teaching, secrets = begin(lab.home, TeachingRequest(site.url, "Add the product Lamp", "add"), None, options)
    with real_model() as (url, name):
        taught = lab.wait(
            teach(lab.home, lab.chromium, teaching, secrets, Endpoint(name, url, local=True, seconds=300), options)
        )
    assert taught.usage.calls == 1 and taught.usage.sent > 400 and not taught.usage.estimated
    assert taught.kind == "saved" and site.posts == [{"path": "/products/add", "name": "Lamp", "status": "Draft"}]
