"""The MCP server, on standard input and output."""

import asyncio
import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from trodden.mcp import consent, tools
from trodden.mcp.tools import TaskTool
from trodden_runner.browser.pool import Browsers
from trodden_runner.mailbox import Mailbox
from trodden_runner.ports import Unattended
from trodden_runner.result import Failure, Result
from trodden_runner.runs.plan import withheld_among
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_taskgraph import limits
from trodden_taskgraph.errors import BadInput, TroddenError
from trodden_taskgraph.search.recall import recall
from trodden_taskgraph.store.home import Home

MOST_FOUND = 5
INSTRUCTIONS = (
    "Each tool is a browser task that the user has approved. It logs in by itself: never ask for or pass a password. "
    "If a result is 'needs-person', tell the user, and do not call again: the task may already have been carried out. "
    "Only the user can check that on the site and settle it; never do that for them."
)


@dataclass(frozen=True)
class ServerOptions:
    tasks: Sequence[str]
    allowed: Collection[str]  # may commit without asking
    wait: float | None  # for an answer in `trodden ui`, in seconds
    downloads: Path


def _reply(document: dict[str, Any], is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(type="text", text=json.dumps(document, ensure_ascii=False))
    return types.CallToolResult(content=[text], structured_content=document, is_error=is_error)


class Toolbox:
    def __init__(self, home: Home, browsers: Browsers, options: ServerOptions) -> None:
        self._home, self._browsers, self._options = home, browsers, options
        self._names, self._consent = tools.tool_names(options.tasks), consent.ClientConsent()

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        offered = [tools.SEARCH_TOOL]
        for tool, name in self._names.items():
            with suppress(BadInput):  # it, or a task that it calls, has been deleted since
                offered.append(TaskTool.of(self._home, name).tool(tool))
        return types.ListToolsResult(tools=offered)

    async def call_tool(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.name == tools.SEARCH:
            return await asyncio.to_thread(self._search, (call.arguments or {}).get("query"))
        if (name := self._names.get(call.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool '{call.name[:64]}'.")
        try:
            result = await self._run(context, call, name)
        except consent.NoConsent as error:
            result = Result("needs-person", name, None, error=Failure("no-consent", str(error)))
        except TroddenError as error:
            kind = "bad-input" if isinstance(error, BadInput) else "error"
            result = Result("failed", name, None, error=Failure(kind, str(error)))
        if not isinstance(result, Result):
            return result
        # A picture of the page is for the user alone.
        return _reply(
            replace(result, error=result.error and replace(result.error, screenshot=None)).as_dict(), not result.ok
        )

    def _search(self, query: object) -> types.CallToolResult:
        if not isinstance(query, str) or len(query) > limits.QUERY_CHARACTERS:
            return _reply({"error": f"Give a `query` of at most {limits.QUERY_CHARACTERS:,} characters."}, True)
        named = {name: tool for tool, name in self._names.items()}
        found = [
            {
                "tool": named[one.task.name],
                "description": one.about.description,
                "exact": one.matches,
                "arguments": {
                    key: value
                    for key, value in one.values.items()
                    if key in TaskTool(one.task, one.about, ()).parameters
                },
            }
            for one in recall(self._home, query, most=MOST_FOUND, among=named)
        ]
        return _reply({"tasks": found})

    async def _run(
        self, context: ServerRequestContext[Any], call: types.CallToolRequestParams, name: str
    ) -> Result | types.InputRequiredResult:
        home, options, task_tool = self._home, self._options, TaskTool.of(self._home, name)
        values = task_tool.values(call.arguments or {})
        person = Unattended() if options.wait is None else Mailbox(home, name, options.wait, lambda: None)
        about, asks = consent.scope_of(task_tool, values), task_tool.commits and name not in options.allowed
        if asks and person.present:
            if not await person.confirm(consent.question(task_tool, values)):
                raise consent.NoConsent(consent.DECLINED)
        elif asks and (asking := await self._consent.get(context, call, consent.question(task_tool, values), about)):
            return asking
        async with self._browsers.lend() as chromium:
            if consent.scope_of(TaskTool.of(home, name), values) != about:
                raise consent.NoConsent("The task was changed meanwhile, so nothing was done. Call it again.")
            withheld = withheld_among(home, options.tasks)
            request = Request(name, values, downloads=options.downloads, person=person, withheld=withheld)
            return await run_task(home, chromium, request)


async def serve(home: Home, options: ServerOptions) -> None:
    # One run at a time: two could share a profile, or be the same commit.
    async with Browsers(1) as browsers, stdio_server() as (reading, writing):
        toolbox = Toolbox(home, browsers, options)
        server = Server(
            "trodden",
            version=version("trodden"),
            instructions=INSTRUCTIONS,
            on_list_tools=toolbox.list_tools,
            on_call_tool=toolbox.call_tool,
        )
        await server.run(reading, writing, server.create_initialization_options())
