import json

import pytest

from trodden_taskgraph.contract.message import decode
from trodden_taskgraph.contract.replies import Response, answers, judge_reply, learn_reply
from trodden_taskgraph.format.contract import Write
from trodden_taskgraph.page.marker import Marker

SENT = decode("POST", "http://shop.test/pages", "application/json", '{"title": "Open day", "status": "live"}')


def reply(body):
    if isinstance(body, Response):
        return body
    return Response(200, "", "application/json", json.dumps(body))


def judged(taught, now):
    learned = learn_reply(reply(taught), SENT, Write(method="POST", path="/pages"), Marker())
    return judge_reply(learned, reply(now), SENT, {})


@pytest.mark.parametrize(
    ("taught", "now", "result"),
    [
        ({"ok": True}, {"ok": True, "took": 12}, "accepted"),
        ({"id": 4, "title": "a"}, {"id": 5, "title": "b", "tags": []}, "accepted"),
        ({"id": 4, "errors": []}, {"id": 5, "errors": []}, "accepted"),
        ({"ok": True}, {"ok": False}, "refused"),
        ({"erfolg": True}, {"erfolg": False, "meldung": "Zurzeit gesperrt"}, "refused"),
        ({"data": {"page": {"id": 4}}}, {"data": None, "errors": [{"message": "Not allowed"}]}, "refused"),
        ({"data": {"page": {"id": 4}}}, {"data": {"page": {"id": 5}}, "errors": [{"message": "No mail"}]}, "unknown"),
        ({"id": 4, "status": "live"}, {"id": 5, "status": "held"}, "unknown"),
        ({"code": 0}, {"code": 4012}, "unknown"),
        ({"id": 4}, {"viesti": "Ei onnistunut"}, "unknown"),
        ({"id": 4}, Response(200, "", "text/html", "<h1>Log in</h1>"), "unknown"),
        (Response(303, "http://shop.test/pages/4"), Response(303, "http://shop.test/pages/5"), "accepted"),
        (Response(303, "http://shop.test/pages/4"), Response(200, "", "text/html"), "unlike"),
    ],
)
def test_a_reply_is_judged_by_the_taught_one(taught, now, result):
    assert judged(taught, now).result == result


def test_a_refusal_is_quoted():
    assert (
        judged({"ok": True}, {"ok": False, "text": "Odczyt odrzucony"}).reason == "the site answered 'Odczyt odrzucony'"
    )


def test_a_socket_call_is_answered_only_by_the_message_with_its_id():
    call = decode("WS", "http://shop.test/live", "", '{"jsonrpc": "2.0", "id": 7, "method": "pin"}')
    received = ['{"id": 6, "result": 1}', '{"method": "news"}', '{"id": 7, "error": "full"}']
    assert [one.body for one in answers(call, received)] == received[-1:]
