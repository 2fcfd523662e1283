"""HTTP authentication, private authorities, client certificates and proxies, each set for one site."""

import json
from base64 import b64encode
from contextlib import contextmanager

import pytest

from bench.server import Reply
from tests.certificates import Authority
from tests.lab import Site, form, ok, trodden
from trodden_runner.sites import variable_of
from trodden_taskgraph.errors import BadInput, TroddenError

PAGE, STEPS = form("<label>Note <input name=n></label>"), "page.get_by_label('Note').fill('hello')\npage.click('#go')"
SAVED = [{"path": "/save", "n": "hello"}]
PASSWORD = "s3same-0pen"
WITH_CREDENTIALS = f"""
def run(playwright):
    browser = playwright.chromium.launch()
    page = browser.new_context(http_credentials={{"username": "ada", "password": "{PASSWORD}"}}).new_page()
    page.goto("@SITE/")
    page.get_by_label("Note").fill("hello")
    page.click("#go")
"""


class Guarded(Site):
    """Asks for HTTP authentication, as a site or as a proxy."""

    def __init__(self, as_proxy=False):
        super().__init__()
        self.pages["/"], self._prefix = PAGE, "proxy-" * as_proxy
        self.admitted = []

    def answer(self, request):
        if (
            request.headers.get(f"{self._prefix}authorization")
            == f"Basic {b64encode(f'ada:{PASSWORD}'.encode()).decode()}"
        ):
            self.admitted.append((request.method, request.path))
            return super().answer(request)
        return Reply(
            "No entry", 407 if self._prefix else 401, {f"{self._prefix or 'www-'}authenticate": "Basic realm=x"}
        )


@pytest.fixture
def configure(tmp_path, monkeypatch):
    def write(url, **settings):
        lines = (f"{key} = '{value}'" for key, value in settings.items())
        (tmp_path / "config.toml").write_text("\n".join((f'[sites."{url}"]', *lines)))
        monkeypatch.setenv("TRODDEN_CONFIG", str(tmp_path / "config.toml"))

    return write


@contextmanager
def moved_to(lab, site):
    with site:
        lab.site, site.pages["/"] = site, PAGE
        yield site


def stored_bytes(lab):
    return b"".join(one.read_bytes() for one in (lab.folder / "home").rglob("*") if one.is_file())


def test_a_scripts_http_credentials_become_a_parameter_and_a_secret(lab):
    with moved_to(lab, Guarded()) as site:
        task = lab.teach_source(WITH_CREDENTIALS.replace("@SITE", site.url))
        assert [one.name for one in task.version.secrets] == ["password"]
        site.admitted.clear()
        assert lab.run(password=PASSWORD).ok and site.admitted.count(("POST", "/save")) == 1
        refused = lab.run(password="an0ther-one").error
        assert (refused.kind, site.posts) == ("log-in-needed", []) and "HTTP authentication" in refused.message
    assert PASSWORD.encode() not in stored_bytes(lab) and PASSWORD not in lab.export()


@pytest.mark.long
def test_an_export_logs_in_by_http_too(lab):
    with moved_to(lab, Guarded()) as site:
        lab.teach_source(WITH_CREDENTIALS.replace("@SITE", site.url))
        site.admitted.clear()
        lab.run_export(password=PASSWORD)
        assert site.admitted.count(("POST", "/save")) == 1


def test_a_sites_own_log_in_is_used_for_that_site_alone(lab, configure, vault):
    with moved_to(lab, Guarded()) as site, Guarded() as other:
        site.pages["/"] += f"<iframe src={other.url}/></iframe>"
        with pytest.raises(TroddenError, match="trodden secret site"):
            lab.teach(STEPS)
        configure(site.url, username="ada")
        with pytest.raises(BadInput, match="no password"):
            lab.teach(STEPS)
        ok("secret", "site", site.url, stdin=PASSWORD)
        lab.teach(STEPS)
        assert lab.run().ok and site.admitted.count(("POST", "/save")) == 2
        assert other.requests and not other.admitted
    assert PASSWORD.encode() not in stored_bytes(lab)


def test_a_private_authority_is_trusted_only_when_it_is_named(lab, configure):
    authority = Authority(lab.folder)
    with moved_to(lab, Site(tls=authority.server())) as site:
        with pytest.raises(TroddenError, match="ca_file"):
            lab.teach(STEPS)
        configure(site.url, ca_file=authority.file.name)
        lab.teach(STEPS)
        assert lab.run().ok and site.posts == SAVED
        for settings in ({}, {"ca_file": Authority(lab.folder, "another").file}):
            configure(site.url, **settings)
            error = lab.run().error
            assert (error.kind, site.requests) == ("bad-certificate", []) and "ca_file" in error.message


@pytest.mark.sample("ada.p12-locked")
@pytest.mark.parametrize(
    ("file", "password"), [("ada.pem", ""), ("ada.pem", "locked"), ("ada.p12", ""), ("ada.p12", "locked")]
)
def test_a_client_certificate(lab, configure, monkeypatch, file, password):
    authority = Authority(lab.folder)
    with moved_to(lab, Site(tls=authority.server(asks_for_certificate=True))) as site:
        configure(site.url, ca_file=authority.file, client_certificate=authority.issue(file, password))
        if password:
            with pytest.raises(BadInput, match="trodden secret site"):
                lab.teach(STEPS)
            monkeypatch.setenv(variable_of(site.url, "certificate"), password)
        lab.teach(STEPS)
        assert lab.run().ok and site.posts == SAVED
        configure(site.url, ca_file=authority.file)
        assert "client_certificate" in lab.run().error.message and not site.requests


def test_a_proxy_of_one_site(lab, configure, monkeypatch):
    lab.site.pages["/"] = PAGE
    lab.teach(STEPS)
    with Guarded(as_proxy=True) as proxy:
        configure("https://elsewhere.example", proxy=proxy.url)
        assert lab.run().ok and not proxy.requests
        configure(lab.site.url, proxy=proxy.url.replace("//", "//ada@"))
        error = lab.run().error
        assert error.kind == "log-in-needed" and f"secret site {lab.site.url} proxy" in error.message
        monkeypatch.setenv(variable_of(lab.site.url, "proxy"), PASSWORD)
        assert lab.run().ok and not lab.site.requests and proxy.admitted.count(("POST", "/save")) == 1


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"password": "x"}, "never written to a file"),
        ({"cafile": "x"}, "Did you mean 'ca_file'"),
        ({"ca_file": "missing.pem"}, "missing.pem cannot be read"),
        ({"ca_file": "config.toml"}, "holds no certificate"),
        ({"client_certificate": "authority.pem"}, "holds no private key"),
        ({"client_certificate": "ada.pem", "client_key": "bo.pem"}, "not that of its certificate"),
    ],
)
def test_a_mistake_in_a_sites_settings_is_named(lab, configure, settings, said):
    authority, script = Authority(lab.folder), lab.folder / "script.py"
    authority.issue("ada.pem"), authority.issue("bo.pem")
    script.write_text(lab.site.script(STEPS))
    configure(lab.site.url, **settings)
    done = trodden("import", script, "--name", "task", "--yes")
    assert done.returncode == 2 and said in " ".join(done.stderr.split()) and not lab.site.requests


def test_in_ones_own_chrome_only_the_tasks_downloads_are_taken(lab, request):
    def file(name):
        return Reply(name, 200, {"Content-Type": "text/csv", "Content-Disposition": f"attachment; filename={name}"})

    lab.site.pages |= {
        "/": "<h1>Files</h1><a href=/ours>Export</a>",
        "/ours": file("ours.csv"),
        "/theirs": file("theirs.csv"),
    }
    lab.teach("with page.expect_download():\n    page.get_by_role('link', name='Export').click()")
    # The user's tab starts a download of its own as soon as the run has opened the site.
    lab.site.pages["PUT /draft"] = lambda _: Reply("/theirs" * any(one.path == "/" for one in lab.site.requests))
    port = request.getfixturevalue("own_chrome")
    done = ok("run", "task", "--cdp", port, "--json", env={"TRODDEN_DOWNLOADS": lab.folder / "kept"})
    assert len(json.loads(done.stdout)["downloads"]) == 1
    assert [one.read_text() for one in (lab.folder / "kept").rglob("*.csv")] == ["ours.csv"]
    assert [one.name for one in (lab.folder / "own downloads").iterdir()] == ["theirs.csv"]
