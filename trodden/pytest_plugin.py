"""Makes pytest collect *.trodden.json files.

It loads with every pytest run of every project, whatever its pytest and pluggy. So the rest is imported on use, and
nothing that an old pytest lacks is used before `pytest_configure` has checked the version.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import pytest

from trodden_taskgraph.errors import BadInput

if TYPE_CHECKING:
    from trodden_runner.suite.running import Options, Verdict

SUFFIX = ".trodden.json"
RUNNER = "trodden-runner"


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("trodden", "Trodden's test files; `trodden test --help` explains each option").addoption
    add("--trodden-site", action="append", default=[], metavar="[SLOT=]URL", help="Run on this site.")
    add("--trodden-param", action="append", default=[], metavar="NAME=VALUE", help="A value for the tests.")
    add("--trodden-storage-state", type=Path, metavar="FILE", help="Start each test with these cookies.")
    add("--trodden-strict", action="store_true", help="Fail a test that needs a repair.")
    add("--trodden-trace", action="store_true", help="Keep a Playwright trace of each test.")
    add("--trodden-results", type=Path, default=Path("trodden-results"), metavar="FOLDER", help="For what runs leave.")


def _options(config: pytest.Config) -> Options:
    from trodden_runner.suite.files import read_state
    from trodden_runner.suite.running import Options
    from trodden_taskgraph.format.site import slot_and_address

    given = config.option
    if any("=" not in one for one in given.trodden_param):
        raise BadInput("Write --trodden-param as NAME=VALUE.")
    return Options(
        given.trodden_results.absolute(),
        dict(one.split("=", 1) for one in given.trodden_param),
        dict(map(slot_and_address, given.trodden_site)),
        given.trodden_storage_state and read_state(given.trodden_storage_state),
        given.trodden_strict,
        given.trodden_trace,
    )


class Runner:
    """One browser for the process, on a thread of its own: other plug-ins keep event loops on the main one."""

    def __init__(self, config: pytest.Config) -> None:
        self._config, self._stack = config, ExitStack()
        self._run: Callable[[Path], Verdict] | None = None
        self._patches: dict[str, str] = {}

    def run(self, path: Path) -> Verdict:
        if self._run is None:
            from anyio.from_thread import start_blocking_portal

            from trodden_runner.suite.running import Suite

            options, portal = _options(self._config), self._stack.enter_context(start_blocking_portal())
            suite = self._stack.enter_context(portal.wrap_async_context_manager(Suite.open(options)))
            self._run = lambda path: portal.call(suite.run, path)
        return self._run(path)

    def pytest_collect_file(self, parent: pytest.Collector, file_path: Path) -> TestFile | None:
        return TestFile.from_parent(parent, path=file_path) if _is_test(file_path.name) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> pytest.TestReport | None:
        if not isinstance(item, Test) or call.when != "call":
            return None
        report = pytest.TestReport.from_item_and_call(item, call)
        vars(report)["trodden_patch"] = item.patch  # a report's attributes travel from xdist's workers
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "trodden_patch"):
            self._patches[report.nodeid] = report.trodden_patch

    def pytest_sessionfinish(self) -> None:
        self._stack.close()
        if self._patches and not hasattr(self._config, "workerinput"):
            from trodden_runner.suite import patching

            patching.write(self._patch_file, (self._patches[key] for key in sorted(self._patches)))

    @property
    def _patch_file(self) -> Path:
        return Path(self._config.option.trodden_results, "repairs.patch")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if count := sum(map(bool, self._patches.values())):
            said = f"Trodden repaired {count} test{'s' * (count > 1)}. Review {self._patch_file}, and `git apply` it."
            terminalreporter.write_line(said, yellow=True)


class TooOld:
    """Stands in for the runner under a pytest before 7, so that test files are not passed over in silence."""

    def pytest_collect_file(self, path: Any) -> None:
        if _is_test(path.basename):
            raise pytest.UsageError(f"{path} needs pytest 7 or later. Upgrade pytest, or run it with `trodden test`.")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Runner(config) if hasattr(pytest, "version_tuple") else TooOld(), RUNNER)


def _is_test(name: str) -> bool:
    return name.endswith(SUFFIX) and not name.startswith(".")


class Test(pytest.Item):
    patch = ""

    def runtest(self) -> None:
        from trodden.cli.console.output import sanitize
        from trodden_taskgraph.errors import TroddenError

        try:
            verdict = cast(Runner, self.config.pluginmanager.get_plugin(RUNNER)).run(self.path)
        except TroddenError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.patch, details = verdict.patch, sanitize("\n".join(verdict.details))
        if verdict.repairs:
            self.user_properties.append(("repairs", len(verdict.repairs)))
        if not verdict.ok:
            pytest.fail(details, pytrace=False)
        self.add_report_section("call", "trodden", details)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class TestFile(pytest.File):
    def collect(self) -> Iterator[Test]:
        yield Test.from_parent(self, name=self.path.name.removesuffix(SUFFIX))
