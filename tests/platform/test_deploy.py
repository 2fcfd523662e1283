"""What needs no Docker and no cluster. `deploy/validate` holds the same files against their real schemas."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from contextlib import contextmanager
from ipaddress import ip_network
from pathlib import Path

import httpx2
import pytest
import yaml

from tests import hubs
from tests.lab import trodden
from tests.platform.conftest import need
from trodden.cli.servers.hub import hub
from trodden_runner.traffic import addresses

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())
MANIFESTS = sorted((ROOT / "k8s").rglob("*.yaml"))
RESOURCES = [one for path in MANIFESTS for one in yaml.safe_load_all(path.read_text())]
CONTAINERS = [
    container
    for one in RESOURCES
    if one["kind"] in ("Deployment", "Job")
    for container in one["spec"]["template"]["spec"]["containers"]
]
TEXT = "\n".join(path.read_text() for path in (*MANIFESTS, ROOT / "deploy/compose.yaml", ROOT / "deploy/stack.py"))


def test_every_command_is_one_of_the_products():
    commands = [
        *(container["args"] for container in CONTAINERS),
        *(service["command"] for service in COMPOSE["services"].values() if "build" in service),
        *map(yaml.safe_load, re.findall(r"^CMD (.*)", DOCKERFILE, re.M)),
    ]
    for group, name, *options in commands:
        assert group == "hub"
        hub.commands[name].make_context(name, options)
    assert {words[1] for words in commands} == {"migrate", "serve", "worker", "beat"}


def test_every_variable_is_one_that_the_product_reads():
    source = "\n".join(path.read_text() for path in (ROOT / "platform").rglob("*.py"))
    read = {*re.findall(r'(?:text_of|_switch|_list|_number|_days)\("(\w+)"', source)}
    read |= {*re.findall(r'environ\.get\("TRODDEN_HUB_(\w+)"', source)}
    used = set(re.findall(r"TRODDEN_HUB_(\w+)", TEXT))
    assert {"DATABASE", "REDIS", "HOSTED"} <= used <= read


def test_every_probe_has_its_route(api):
    probes = (value for container in CONTAINERS for key, value in container.items() if key.endswith("Probe"))
    paths = {probe["httpGet"]["path"] for probe in probes if "httpGet" in probe} | {*re.findall(r":8765(/\w+)", TEXT)}
    assert {path: httpx2.get(api.url + path).status_code for path in paths} == {"/healthz": 200, "/readyz": 200}


def test_the_image_gets_every_package_and_carries_the_projects_version():
    copied = {path for line in re.findall(r"^COPY (\w.*) \S+$", DOCKERFILE, re.M) for path in line.split()}
    sent = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    packages = {path.partition("/")[0] for path in PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]}
    assert packages < copied == sent and all((ROOT / path).exists() for path in copied)
    assert set(re.findall(r"(?:image: trodden[\w-]*:|newTag: )([\d.]+)", TEXT)) == {PROJECT["project"]["version"]}


@pytest.mark.long
def test_the_network_policy_opens_nothing_that_the_guard_closes():
    (policy,) = [one for one in RESOURCES if one["kind"] == "NetworkPolicy" and "browsers" in one["metadata"]["name"]]
    blocks = {
        one["ipBlock"]["cidr"]: one["ipBlock"]["except"] for rule in policy["spec"]["egress"] for one in rule["to"]
    }
    closed = [ip_network(text) for text in blocks["0.0.0.0/0"]]
    firsts = (network[1] for network in ip_network("0.0.0.0/0").subnets(new_prefix=16))
    assert all(any(one in network for network in closed) for one in firsts if not addresses.is_reachable(one))
    assert blocks.keys() == {"0.0.0.0/0", "2000::/3"}


@pytest.fixture
def folder():
    """Not pytest's own: under root, PostgreSQL runs as another user, who must be able to get here."""
    need("initdb", "PostgreSQL")
    need("redis-server", "Redis")
    path = Path(tempfile.mkdtemp(prefix="trodden stack "))
    path.chmod(0o711)
    yield path / "stack"
    shutil.rmtree(path)


def stack_command(folder, *flags):
    return [sys.executable, ROOT / "deploy/stack.py", folder, "--port", "0", *flags]


def processes():
    """The parent and the session of each that is alive."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,sess=,stat="], text=True).splitlines()
    return {
        int(pid): (int(parent), int(session))
        for pid, parent, session, state in map(str.split, listed)
        if state[0] != "Z"
    }


def family(pid):
    alive, found = processes(), {pid}
    while more := {one for one, (parent, _) in alive.items() if parent in found} - found:
        found |= more
    return found


@contextmanager
def running(folder, *flags, stop, env=None):
    with subprocess.Popen(
        stack_command(folder, *flags), stdout=subprocess.PIPE, text=True, env=os.environ | (env or {})
    ) as stack:
        try:
            url = re.search(r"http://[\d.]+:\d+", stack.stdout.readline())[0]
            with httpx2.Client(base_url=f"{url}/api/v1", timeout=60) as http:
                yield http, dict(re.findall(r"export (\w+)=(\S+)", (folder / "environment").read_text()))
        finally:
            started = family(stack.pid)
            stack.send_signal(stop)
            status = stack.wait(120)
    assert status == 0 and len(started) > 5 and not started & processes().keys()


def stores_probe(env):
    """The exit status of the one probe that the workers and beat have, in Compose and on Kubernetes."""
    probes = (container.get("readinessProbe", {}) for container in CONTAINERS)
    commands = [probe["exec"]["command"] for probe in probes if "exec" in probe]
    commands += [COMPOSE["services"][name]["healthcheck"]["test"][1:] for name in ("worker", "browsers", "beat")]
    ((_, *arguments),) = set(map(tuple, commands))
    return subprocess.run([sys.executable, *arguments], env=os.environ | env, capture_output=True).returncode


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.3)


@pytest.mark.long
def test_the_stack_without_docker_settles_reports_stops_cleanly_and_keeps_its_data(folder, site):
    site.pages["/"] = "<h1>Town</h1><button>Permits</button><button>Renew</button>"
    with running(folder, stop=signal.SIGINT) as (http, env):
        tokens = [trodden("hub", "add-user", name, env=env).stdout.strip() for name in ("ada", "bob")]
        ada, bob = ({"Authorization": f"Bearer {token}"} for token in tokens)
        http.post("/tasks", json=hubs.publication(site=site.url), headers=ada).raise_for_status()
        for who in (bob, ada):
            report = hubs.report(of=hubs.version(site=site.url), repair=hubs.variant("All permits"))
            receipts = http.post("/reports", json={"reports": [report]}, headers=who).json()["receipts"]
            assert receipts[0]["result"] == "recorded"
        eventually(lambda: http.get("/tasks/ada/renew/repairs?status=promoted").json()["items"])

        second = subprocess.run(stack_command(folder), capture_output=True, text=True, timeout=60)
        assert second.returncode == 1 and "running in" in second.stderr
    assert not site.requests and stores_probe(env) == 1

    allowed = {"TRODDEN_HUB_PRIVATE_NETWORKS": "127.0.0.1/32"}
    with running(folder, "--browsers", stop=signal.SIGTERM, env=allowed) as (http, env):
        assert http.get("/tasks/ada/renew/repairs?status=promoted", headers=ada).json()["items"]
        http.post("/tasks", json=hubs.publication("browse", "Permits", site=site.url), headers=ada).raise_for_status()
        eventually(lambda: http.get("/tasks/ada/browse/health").json()["steps"][0]["followed"] == 1)
        assert site.requests and stores_probe(env) == 0
