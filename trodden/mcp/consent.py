"""Gets the user's consent to a commit. The model that calls the tool has no way to give it."""

import json
import secrets
import time
from collections.abc import Mapping
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from trodden.mcp.tools import TaskTool
from trodden_taskgraph.errors import TroddenError
from trodden_taskgraph.format import consent
from trodden_taskgraph.format.describe import describe_step

ANSWER_SECONDS = 900
DECLINED = "The user did not consent, so nothing was done. Do not try again unless they ask."
FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Yes, do this", "default": False}},
    "required": ["approve"],
}


class NoConsent(TroddenError):
    pass


def question(task_tool: TaskTool, values: Mapping[str, str]) -> str:
    """Returns the text that asks for consent. Values are quoted, so that none can pose as a line of the question."""
    task = task_tool.task
    given = task.run_defaults | dict(values)
    shown = {name: given[name] for name in task_tool.parameters if name in given}
    lines = [f"An agent wants to run '{task.name}' on {task.version.site['main']}. It commits:"]
    lines += [f"- {describe_step(node.step)}" for node in task_tool.commits]
    lines += ["With:"] * bool(shown) + [f"- {name} = {_quoted(value)}" for name, value in shown.items()]
    return "\n".join([*lines, "Go ahead?"])


def _quoted(value: str) -> str:
    return json.dumps(value, ensure_ascii=not value.isprintable())


def scope_of(task_tool: TaskTool, values: Mapping[str, str]) -> str:
    """Returns everything that the consent covers. If any of it changes, the user is asked again."""
    return json.dumps([[[consent.scope(one.version), one.defaults] for one in task_tool.tasks], values], sort_keys=True)


def _is_yes(answer: object) -> bool:
    return (
        isinstance(answer, types.ElicitResult)
        and answer.action == "accept"
        and (answer.content or {}).get("approve") is True
    )


class ClientConsent:
    """Asks for consent through the MCP client's own dialog."""

    def __init__(self) -> None:
        self._asked: dict[str, tuple[str, float]] = {}

    async def get(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, text: str, about: str
    ) -> types.InputRequiredResult | None:
        """Returns None on consent. Since protocol 2026-07-28, the question is returned and the client calls again."""
        can = context.session.client_capabilities
        if not can or not can.elicitation or (can.elicitation.url is not None and can.elicitation.form is None):
            raise NoConsent(
                "This task commits, and this client cannot ask the user. Nothing was done. The user can start "
                "`trodden mcp` with --wait 5m, and answer in `trodden ui`."
            )
        if context.session.can_send_request:
            try:
                answer: object = await context.session.elicit_form(text, FORM, context.request_id)
            except MCPError:
                answer = None
        else:
            self._asked = {key: one for key, one in self._asked.items() if one[1] > time.monotonic()}
            # A consent can be used only once.
            if self._asked.pop(call.request_state or "", ("", 0))[0] != about:
                self._asked[state := secrets.token_urlsafe(24)] = (about, time.monotonic() + ANSWER_SECONDS)
                asking = types.ElicitRequest(params=types.ElicitRequestFormParams(message=text, requested_schema=FORM))
                return types.InputRequiredResult(input_requests={"consent": asking}, request_state=state)
            answer = (call.input_responses or {}).get("consent")
        if not _is_yes(answer):
            raise NoConsent(DECLINED)
        return None
