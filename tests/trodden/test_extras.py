"""The plain install, which these tests get by hiding the extras' packages. bench/install.py makes a real one."""

import ast
import json
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.lab import form, ok, trodden
from trodden import cli
from trodden.cli import overview
from trodden_anonymizer.gate.clear import clear_examples
from trodden_anonymizer.gate.prompts import for_this_machine
from trodden_anonymizer.scrubber import Scrubber
from trodden_runner.hub.transport import Address, Transport
from trodden_taskgraph import extras
from trodden_taskgraph.api.predictor import SharedExample
from trodden_taskgraph.errors import MissingExtra
from trodden_taskgraph.match import embedding

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PROJECT = PYPROJECT["project"]
OPTIONAL = sorted({module for modules in extras.MODULES.values() for module in modules})
MODULE_OF = {"pillow": "PIL", "phonenumberslite": "phonenumbers", "python-stdnum": "stdnum"}


@pytest.fixture
def hide(monkeypatch):
    def hide(*modules):
        for module in modules:
            monkeypatch.setitem(sys.modules, module, None)
        extras._warn_once.cache_clear()

    return hide


@pytest.fixture
def plain(hide):
    hide(*OPTIONAL)
    embedding.load.cache_clear()
    yield
    embedding.load.cache_clear()


def packages_of(extra):
    found = set()
    for one in map(Requirement, PROJECT["optional-dependencies"][extra]):
        found |= set().union(*map(packages_of, one.extras)) if one.name == "trodden" else {canonicalize_name(one.name)}
    return found


@pytest.mark.parametrize("extra", extras.MODULES)
def test_the_check_looks_for_each_package_of_the_extra(extra):
    assert {MODULE_OF.get(one, one.replace("-", "_")) for one in packages_of(extra)} == set(extras.MODULES[extra])


def test_all_has_every_extra_but_train():
    assert set(PROJECT["optional-dependencies"]) == {*extras.MODULES, "all", "bench", "dev"}
    assert packages_of("all") == set().union(*(packages_of(one) for one in extras.MODULES if one != "train"))


def test_the_scripts_install_a_pinned_version_of_each_dependency():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {canonicalize_name(name): version for name, _, version in (line.partition("==") for line in lines)}
    for one in map(Requirement, PROJECT["dependencies"]):
        assert pins[canonicalize_name(one.name)] in one.specifier
    assert packages_of("dev") <= pins.keys()


@pytest.mark.long
def test_every_library_that_the_source_imports_is_declared():
    declared = {canonicalize_name(Requirement(one).name) for one in PROJECT["dependencies"]}
    # These are part of a declared library's interface, or the program that loads the plug-in.
    declared |= {"pydantic-core", "starlette", "pytest"}
    folders = [ROOT / one for one in PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]]
    imported = set()
    for path in (path for folder in folders for path in folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {one.name.partition(".")[0] for one in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.partition(".")[0])
    imported -= {*sys.stdlib_module_names, *OPTIONAL, *(one.name for one in folders)}
    owners = packages_distributions()
    assert [one for one in sorted(imported) if declared.isdisjoint(map(canonicalize_name, owners[one]))] == []


def test_the_advice_installs_into_the_running_environment(hide):
    hide("wordfreq", "numpy")
    advice = extras.advice("It", "ml", "sharing", "mcp")
    assert advice.startswith("It needs the extras `ml` and `sharing`, which are not installed.")
    assert shlex.split(advice.partition(": ")[2]) == [sys.executable, "-m", "pip", "install", "trodden[ml,sharing]"]
    hide("pip")
    assert shlex.split(extras.install_command(["ml"]))[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_the_table_of_needs_names_real_commands():
    assert overview.NEEDS.keys() <= dict(overview.walk(cli.trodden)).keys()


@pytest.mark.parametrize(
    ("words", "wanted"),
    [
        ("scrub -", "sharing"),
        ("publish renew --yes", "sharing"),
        ("pull ada/renew --yes", "sharing"),
        ("sync", "sharing"),
        ("search --owner ada", "sharing"),
        ("team list", "sharing"),
        ("predictor share --yes", "sharing"),
        ("hub add-user ada", "ml,sharing"),
        ("hub serve --port 0", "ml,sharing"),
        ("hub worker", "server"),
        ("mcp --all", "mcp"),
        ("predictor train", "ml"),
        ("record @SITE --goal renew --yes", "llm"),
    ],
)
def test_a_command_names_its_missing_extra_before_it_does_anything(plain, site, tmp_path, words, wanted):
    env = {"TRODDEN_HUB": site.url, "TRODDEN_TOKEN": "token", "TRODDEN_MODEL": "m", "OPENAI_BASE_URL": site.url}
    done = trodden(*words.replace("@SITE", site.url).split(), env=env, stdin="Ada Lovelace")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.strip().endswith(extras.install_command(wanted.split(",")))
    assert not site.requests and not (tmp_path / "home").exists()


def test_it_is_named_in_json_too(plain):
    error = json.loads(trodden("health", "ada/renew", "--json").stdout)["error"]
    assert error["kind"] == "missing-extra" and extras.install_command(["sharing"]) in error["message"]


def test_help_needs_no_extra(plain):
    assert "--sign-up" in ok("hub", "serve", "--help").stdout


@pytest.mark.parametrize("module", extras.MODULES["sharing"])
def test_nothing_can_leave_if_any_package_of_the_detectors_is_missing(hide, site, module):
    hide(module)
    for attempt in (
        Scrubber,
        lambda: clear_examples([SharedExample.model_construct(id="1", signs={})]),
        lambda: for_this_machine("system", "user"),
        lambda: Transport(Address(site.url)),
    ):
        with pytest.raises(MissingExtra, match=r"trodden\[sharing\]"):
            attempt()


def test_a_run_goes_on_without_the_hub_and_the_model_that_are_set_and_says_so(lab, plain):
    lab.site.pages["/"] = form("<label>Name <input name=name></label>")
    lab.teach("page.get_by_label('Name').fill('Ada')\npage.get_by_role('button', name='Save').click()", "save")
    unused = f"{lab.site.url}/unused"
    done = ok("run", "save", env={"TRODDEN_HUB": unused, "TRODDEN_MODEL": "m", "OPENAI_BASE_URL": unused})
    assert done.stderr.count("trodden[sharing]") == done.stderr.count("trodden[llm]") == 1
    assert not [one for one in lab.site.requests if one.path.startswith("/unused")]


def test_matching_says_when_it_lacks_the_embedding_model_unless_that_is_turned_off(plain, caplog, monkeypatch):
    monkeypatch.setenv("TRODDEN_EMBEDDINGS", "off")
    assert embedding.load.__wrapped__() is None and not caplog.text
    monkeypatch.delenv("TRODDEN_EMBEDDINGS")
    assert embedding.load() is None and "trodden[ml]" in caplog.text


def test_doctor_lists_the_extras_and_faults_a_setting_that_needs_one(hide, site):
    hide("openai", "onnxruntime")
    done = trodden("doctor", "--json", env={"TRODDEN_MODEL": "m", "OPENAI_BASE_URL": site.url})
    found = {one["about"]: one for one in json.loads(done.stdout)["findings"]}
    assert found["extras"]["text"].startswith("Installed: sharing, mcp. Not installed: ml, llm, server, train.")
    assert [about for about, one in found.items() if one["state"] == "fault"] == ["language model"]
    assert "trodden[llm]" in found["language model"]["text"] and "trodden[ml]" in found["sentence model"]["text"]


def in_plain_process(program):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL}))\n"
    done = subprocess.run([sys.executable, "-c", hidden + program], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


@pytest.mark.long
def test_the_modules_of_the_main_job_load_without_extras():
    in_plain_process("""
import importlib, pkgutil
optional = ("predictor.training", "predictor.larger", "predictor.plots", "predictor.encoder.", "predictor.language.training")
for name in ("trodden.cli", "trodden_platform.dashboard", "trodden_runner", "trodden_anonymizer", "trodden_taskgraph"):
    for module in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        if not any(part in module.name for part in (*optional, ".migrations.")):
            importlib.import_module(module.name)
""")


@pytest.mark.long
def test_the_demo_teaches_and_repairs_and_names_the_extras_for_the_rest():
    said = in_plain_process("from trodden.cli import main; sys.argv[1:] = ['demo']; main()")
    assert "button 'Log in' is now 'Sign in'" in said and "4. Share" not in said
    assert "trodden[ml,sharing]" in said.split("3. Redesign")[1]
