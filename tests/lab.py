"""A small site, and Trodden beside it: what most tests are written in."""

import copy
import json
import os
import subprocess
import sys
import textwrap
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import pytest
from click.testing import CliRunner

from bench.server import Reply, Server
from tests.browsers import running_on_shared_loop
from trodden import _wiring, cli
from trodden_runner.importers.python import parse_python
from trodden_runner.ports import Answer, Draft, Unattended
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import run_task
from trodden_runner.teach import importing, recording
from trodden_runner.teach.signing_in import LOGGED_OUT
from trodden_taskgraph.format.describe import describe_marked
from trodden_taskgraph.format.version import Version

FIXTURES = Path(__file__).with_name("fixtures")
DONE = "<h1>All done</h1><p role=status>Your request was received.</p>"
_taught = {}  # by `teach_once`


class Site(Server):
    """`pages` maps a path, or "POST /path", to HTML, a Reply, or a function of the request."""

    def __init__(self, keep_alive=False, tls=None):
        super().__init__(keep_alive, tls)
        self.pages = {"/done": DONE}

    def answer(self, request):
        page = self.pages.get(request.path if request.method == "GET" else f"{request.method} {request.path}")
        if page is None:
            return (
                Reply("<h1>Not found</h1>", 404) if request.method == "GET" else Reply("", 303, {"Location": "/done"})
            )
        page = page(request) if callable(page) else page
        if isinstance(page, Reply):
            return page
        return Reply("<!doctype html><meta charset=utf-8>" + page.replace("@OTHER", f"http://localhost:{self.port}"))

    def script(self, steps):
        body = f"page.goto('{self.url}/')\n{textwrap.dedent(steps).strip()}".replace("@SITE", self.url)
        return f"def test_it(page):\n{textwrap.indent(body, '    ')}\n"


class Scripted(Unattended):
    """A simulated person, who gives these answers in turn. One may be an async function of the question."""

    present = True

    def __init__(self, *answers, then=None):
        self.answers, self.questions, self.then = list(answers), [], then

    async def decide(self, question):
        self.questions.append(question)
        answer = self.answers.pop(0) if self.answers else Answer("stop")
        return await answer(question) if callable(answer) else answer

    async def wait(self, instruction):
        await self.then()


class Lab:
    def __init__(self, loop, chromium, home, site, folder):
        self.wait, self.chromium, self.home, self.site, self.folder = (
            loop.run_until_complete,
            chromium,
            home,
            site,
            folder,
        )
        self.events, self.hub, self.start = [], None, LOGGED_OUT

    def _keep(self, name, draft):
        self.taught = self.site.posts
        self.site.requests.clear()
        return self.home.tasks.save(name, draft.version, "taught", draft.defaults)

    def teach(self, steps, name="task", /, **named):
        return self.teach_source(self.site.script(steps), name, **named)

    def teach_once(self, steps, name="task"):
        """For fixtures. If this process has taught these steps on the same fixed pages, that task is moved to this site."""
        key = (steps, repr(self.site.pages))
        if any(map(callable, self.site.pages.values())):
            return self.teach(steps, name)
        if key not in _taught:
            task = self.teach(steps, name)
            _taught[key] = self.site.url, task
            return task
        url, task = _taught[key]
        version = Version.model_validate(json.loads(json.dumps(task.version.data()).replace(url, self.site.url)))
        return self._keep(name, Draft(version, dict(task.defaults)))

    def teach_source(self, source, name="task", /, **named):
        self.site.requests.clear()
        script = parse_python(source)
        values = self.wait(importing.script_values(script, named, Unattended()))
        script = importing.anchored(script, values, None, self.folder)
        return self._keep(
            name, self.wait(importing.run_script(self.chromium, script, values, lambda _: None, self.start))
        )

    async def page(self):
        return (await self.chromium.browser()).contexts[-1].pages[0]

    def record(self, person, /, **named):
        """`person` is given the page, and works it with the mouse and the keyboard."""
        failures = []

        async def demonstrate():
            try:
                await person(await self.page())
            except Exception as error:
                failures.append(error)

        try:
            return self._keep(
                "task", self.wait(recording.record(self.chromium, f"{self.site.url}/", named, demonstrate))
            )
        finally:
            if failures:
                raise failures[0]

    def run(
        self,
        name="task",
        /,
        *,
        person=None,
        sites=None,
        dry_run=False,
        again=False,
        profile=None,
        ask="never",
        **params,
    ):
        self.site.requests.clear()
        self.events.clear()
        request = Request(
            name,
            params,
            sites or {},
            dry_run,
            again,
            self.folder / "downloads",
            person or Unattended(),
            self.events.append,
            hub=self.hub,
            profile=profile,
            ask=ask,
        )
        return self.wait(run_task(self.home, self.chromium, request))

    def request(self, name="task", /, **request):
        """A run with any of `Request`'s fields."""
        self.site.requests.clear()
        asked = Request(name, **{"downloads": self.folder / "downloads", "hub": None} | request)
        return self.wait(run_task(self.home, self.chromium, asked))

    def change(self, edit, *arguments, name="task"):
        task = self.home.tasks.get(name)
        self.home.tasks.save(name, edit(task.version, *arguments), "edited", task.defaults)

    def member(self, community, name):
        """The same site and browser, for someone with a home and an account of their own."""
        member = community.join(name)
        theirs = copy.copy(self)
        theirs.home, theirs.hub = member.home, member.address
        theirs.publish = lambda name="task", **terms: self.wait(member.publish(name, **terms))
        theirs.pull = lambda *arguments: self.wait(member.pull(*arguments))
        return theirs

    def steps(self, name="task"):
        return [describe_marked(node.step) for node in self.home.tasks.get(name).version.body[1:]]

    def export(self, format="python", name="task"):
        return _wiring.export(self.home, self.home.tasks.get(name), format)

    def run_export(self, **params):
        """Runs the exported script in a Python that cannot import Trodden."""
        self.site.requests.clear()
        task, script = self.home.tasks.get("task"), self.folder / "exported.py"
        script.write_text(self.export(), encoding="utf-8")
        values, secrets = task.defaults | params, {one.name for one in task.version.secrets}
        plain = {one.name for one in task.version.parameters} - secrets
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in values.items() if name in plain]
        env = os.environ | {f"TRODDEN_SECRET_{name.upper()}": values[name] for name in secrets}
        alone = (
            "import runpy, sys; sys.modules.update(dict.fromkeys(['trodden', 'trodden_runner', 'trodden_taskgraph']))"
        )
        start = f"{alone}; runpy.run_path({str(script)!r}, run_name='__main__')"
        done = subprocess.run(
            [sys.executable, "-c", start, *flags], env=env, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{done.stderr}\n{script.read_text()}"
        return json.loads(done.stdout or "{}")


def command(*words):
    return [sys.executable, "-m", "trodden", *map(str, words)]


def trodden(*words, env=None, cwd=None, stdin="", own_process=False):
    """Runs a command with no terminal. Ask for `own_process` if it depends on what a process reads only once."""
    run = _run_in_new_process if own_process else _run_in_this_process
    done = run(words, env or {}, cwd or Path.cwd(), stdin)
    assert "Traceback" not in done.stderr and "fault of its own" not in done.stderr, done.stderr
    return done


def _run_in_new_process(words, env, cwd, stdin):
    options = {"env": os.environ | env, "cwd": cwd, "input": stdin}
    return subprocess.run(command(*words), **options, capture_output=True, text=True, timeout=120)


def _run_in_this_process(words, env, cwd, stdin):
    with (
        CliRunner().isolation(stdin, {name: str(value) for name, value in env.items()}) as (stdout, stderr, _),
        chdir(cwd),
        patch("sys.argv", ["trodden", *map(str, words)]),
        patch("os.isatty", return_value=False),
        running_on_shared_loop(),
    ):
        with pytest.raises(SystemExit) as ended:
            cli.run_command()
        sys.stdout.flush()
        sys.stderr.flush()
        output = [stream.getvalue().decode() for stream in (stdout, stderr)]
    return subprocess.CompletedProcess(words, ended.value.code, *output)


def form(fields, button="Save", action="/save", heading="Settings"):
    return f"<h1>{heading}</h1><form method=post action={action}>{fields}<button id=go>{button}</button></form>"


def ok(*words, **more):
    done = trodden(*words, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def pdf(text, name="invoice.pdf"):
    headers = {"Content-Type": "application/pdf", "Content-Disposition": f'attachment; filename="{name}"'}
    return Reply(f"%PDF-1.4\n{text}\n%%EOF\n", 200, headers)


def html_table(header, rows):
    head = "".join(f"<th>{cell}" for cell in header)
    return f"<table><tr>{head}{''.join('<tr>' + ''.join(f'<td>{cell}' for cell in row) for row in rows)}</table>"


def query(request):
    return dict(parse_qsl(urlsplit(request.target).query))
