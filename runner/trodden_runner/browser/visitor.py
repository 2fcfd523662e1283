"""Opens a page as a stranger would, with no cookie, log-in or certificate, and sends nothing but GET requests."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error, Response, Route

from trodden_runner.browser import preferences
from trodden_runner.browser.chromium import Chromium
from trodden_taskgraph.format.site import local_part

SECONDS = 5


@dataclass(frozen=True)
class Visit:
    lines: Sequence[str] = ()  # of the page's visible text
    links: Sequence[str] = ()
    scripts: Sequence[str] = ()  # the contents of its script files


async def _only_reads(route: Route) -> None:
    request = route.request
    wanted = request.method == "GET" and request.resource_type not in ("image", "media", "font")
    await (route.continue_() if wanted else route.abort())


def _is_script_file(response: Response) -> bool:
    is_file = local_part(response.url).partition("?")[0].endswith((".js", ".mjs"))
    return response.ok and response.request.resource_type == "script" and is_file


async def visit(chromium: Chromium, url: str) -> Visit:
    """Returns nothing if the page does not load in time."""
    responses: list[Response] = []
    with suppress(Error, TimeoutError):
        browser = await chromium.browser()
        async with await browser.new_context(service_workers="block", **preferences.of_context()) as context:
            async with asyncio.timeout(SECONDS):
                await context.route("**", _only_reads)
                await context.route_web_socket("**", lambda _: None)  # connected to nothing
                context.on("response", responses.append)
                page = await context.new_page()
                await page.goto(url)
                text = await page.locator("body").inner_text()
                links = await page.locator("a[href]").evaluate_all("all => all.map(one => one.getAttribute('href'))")
                bodies = await asyncio.gather(*(one.body() for one in responses if _is_script_file(one)))
                return Visit(text.splitlines(), links, [one.decode(errors="replace") for one in bodies])
    return Visit()
