"""Shows that a text is the site's own, and so may leave with a repair that nobody has reviewed."""

import asyncio
import re
from collections.abc import Sequence

from trodden_anonymizer.gate.allow_list import AllowList
from trodden_runner.browser.chromium import Chromium
from trodden_runner.browser.visitor import Visit, visit
from trodden_runner.hub import hosts
from trodden_taskgraph.format.actions import Open
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.site import Site, origin_of
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.text import template


def _is_in_scripts(text: str, seen: Visit) -> bool:
    """It must be a whole string or a whole element's text there: a large script has most words somewhere."""
    whole = re.compile(rf"""["'`>]\s*{re.escape(text)}\s*["'`<]""")
    return any(text in script and whole.search(script) for script in seen.scripts)


async def sites_own(
    texts: Sequence[str], chromium: Chromium, version: Version, site: Site, allowed: AllowList
) -> list[str]:
    """Returns the texts that anyone gets who opens the published task's first address, with no log-in.

    On an intranet or on this machine, a page may show anything without a log-in, so only script files count there.
    """
    step = version.body[0].step
    if not isinstance(step.action, Open) or step.effect == "commit" or chromium.cdp:
        return []
    page = step.action.page
    if names_in(page) or allowed.address(page.url) != page.url:  # the address itself may be what lets its owner in
        return []
    seen = await visit(chromium, url := site.url(page, {}))
    is_public = await asyncio.to_thread(hosts.reach, origin_of(url)) == "public"
    shown = {one.strip() for line in (*seen.lines, *seen.links) for one in line.split("\t")} if is_public else set()
    plain = {one: template.render(one, {}) for one in texts if not template.names(one)}
    return [one for one, text in plain.items() if text in shown or _is_in_scripts(text, seen)]
