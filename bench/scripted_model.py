"""A scripted language model behind OpenAI's protocol, on loopback. Figures that come from it must say so."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bench.server import Reply, Request, Server
from trodden_runner.agent.planner import OTHER, REACHED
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

    @property
    def asks_for_step(self) -> bool:
        return self.shape in ("Pick", "Reply")

    def elements(self) -> dict[int, str]:
        return {int(number): line for number, line in re.findall(r"^\[(\d+)\] (.*)", self.text, re.M)}

    def number_of(self, words: str) -> int:
        return next((number for number, line in self.elements().items() if words in line), 0)


def completion(content: str | list[Any] | None, finish: str = "stop", **message: Any) -> Reply:
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return Reply(json.dumps({"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}), 200, JSON)


def fault(status: int, message: str, **headers: str) -> Reply:
    return Reply(json.dumps({"error": {"message": message}}), status, JSON | headers)


def _as_pick(step: dict[str, Any], call: Call) -> dict[str, Any]:
    """Answers the agent's first question with a step, or asks for the whole page if the short list has no such step."""
    do, target, label = step["do"], step.get("target", 0), OTHER
    noun, _, rest = call.elements().get(target, "").partition(' "')
    usual = {"field": ("fill",), "list": ("fill", "choose"), "checkbox": ("tick",), "radio button": ("tick",)}
    if do == "done":
        label = REACHED
    elif do == "workflow":
        label = dict(re.findall(r'^Workflow (\d+), "(.*?)":', call.text, re.M)).get(str(target), OTHER)
    elif noun and do in usual.get(noun, ("click",)) and (step.get("value") or do != "fill"):
        label = rest.partition('"')[0]
    number = 0 if label in (REACHED, OTHER) or do == "workflow" else target
    return {"label": label, "target": number, "reason": step.get("reason", "")}


class ScriptedModel(Server):
    """Gives `answers` in turn, and then `otherwise`. Each is an object, a text, a `Reply`, or makes one of a `Call`.

    An object with "do" is a whole step for the agent, and answers as many of its questions as that step takes.
    """

    def __init__(self, *answers: object, otherwise: Callable[[Call], object] = lambda _: "") -> None:
        super().__init__()
        self.answers, self.otherwise, self.calls = list(answers), otherwise, list[Call]()
        self._follow_up: tuple[str, object] | None = None  # a question that may come next, by its shape, and the answer

    def answer(self, request: Request) -> Reply:
        self.calls.append(call := Call(json.loads(request.body)))
        follow_up, self._follow_up = self._follow_up, None
        if follow_up and follow_up[0] == call.shape:
            script = follow_up[1]
        else:
            script = self.answers.pop(0) if self.answers else self.otherwise
        said = script(call) if callable(script) else script
        if call.shape == "Pick" and isinstance(said, dict) and "do" in said:
            value, said = {"value": said.get("value", "")}, _as_pick(said, call)
            self._follow_up = ("Reply", script) if said["label"] == OTHER else ("Value", value)
        return said if isinstance(said, Reply) else completion(said if isinstance(said, str) else json.dumps(said))

    @property
    def picks(self) -> list[Call]:
        """The agent's first question about each step."""
        return [call for call in self.calls if call.shape == "Pick"]

    def endpoint(self, **settings: Any) -> Endpoint:
        return Endpoint("scripted", f"{self.url}/v1", **{"local": True, **settings})

    @property
    def environment(self) -> dict[str, str]:
        return {"TRODDEN_MODEL": "scripted", "OPENAI_BASE_URL": f"{self.url}/v1", "OPENAI_API_KEY": "scripted-key"}
