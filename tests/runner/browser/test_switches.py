import pytest
from playwright.async_api import async_playwright

from trodden_runner.browser import executable
from trodden_runner.browser.switches import DISABLE, switches


async def _playwrights_switches():
    async with async_playwright() as playwright:
        path = executable.find(playwright.chromium.executable_path)
        browser = await playwright.chromium.launch(executable_path=path, args=["--enable-automation"])
        session = await browser.new_browser_cdp_session()
        return (await session.send("Browser.getBrowserCommandLine"))["arguments"]


def _disabled(arguments):
    return {name for one in arguments if one.startswith(DISABLE) for name in one.removeprefix(DISABLE).split(",")}


@pytest.mark.long
def test_what_playwright_and_the_user_disable_stays_disabled(warm, monkeypatch):
    monkeypatch.setenv("TRODDEN_BROWSER_ARGS", "--disable-features=Mine --lang=de")
    theirs, ours = _disabled(warm[0].run_until_complete(_playwrights_switches())), switches()
    assert theirs and _disabled(ours[:1]) >= theirs | {"Mine"}
    assert ours[1:] == ["--disable-http2", "--disable-quic", "--lang=de"]
