"""A scripted language model behind OpenAI's protocol, on loopback. Figures that come from it must say so."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bench.server import Reply, Request, Server
from trodden_runner.llm.endpoint import Endpoint

JSON = {"Content-Type": "application/json"}


@dataclass(frozen=True)
class Call:
    body: dict[str, Any]

    @property
    def text(self) -> str:
        """The prompt's facts."""
        content = self.body["messages"][1]["content"]
        return str(content if isinstance(content, str) else content[0]["text"])

    @property
    def shape(self) -> str:
        return str(self.body.get("response_format", {}).get("json_schema", {}).get("name", ""))

    def elements(self) -> dict[int, str]:
        return {int(number): line for number, line in re.findall(r"^\[(\d+)\] (.*)", self.text, re.M)}

    def number_of(self, words: str) -> int:
        return next((number for number, line in self.elements().items() if words in line), 0)


def completion(content: str | None, finish: str = "stop", **message: Any) -> Reply:
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Reply(json.dumps({"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}), 200, JSON)


def fault(status: int, message: str, **headers: str) -> Reply:
    return Reply(json.dumps({"error": {"message": message}}), status, JSON | headers)


class ScriptedModel(Server):
    """Gives `answers` in turn, and then `otherwise`. Each is an object, a text, a `Reply`, or makes one of a `Call`."""

    def __init__(self, *answers: object, otherwise: Callable[[Call], object] = lambda _: "") -> None:
        super().__init__()
        self.answers, self.otherwise, self.calls = list(answers), otherwise, list[Call]()

    def answer(self, request: Request) -> Reply:
        self.calls.append(call := Call(json.loads(request.body)))
        said = self.answers.pop(0) if self.answers else self.otherwise
        said = said(call) if callable(said) else said
        return said if isinstance(said, Reply) else completion(said if isinstance(said, str) else json.dumps(said))

    def endpoint(self, **settings: Any) -> Endpoint:
        return Endpoint("scripted", f"{self.url}/v1", **{"local": True, **settings})

    @property
    def environment(self) -> dict[str, str]:
        return {"TRODDEN_MODEL": "scripted", "OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "scripted-key"}
