"""A hub over HTTP, and made-up tasks to send it."""

import os
import re
import secrets
import signal
import subprocess
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from sqlalchemy import update

from tests.lab import command, trodden
from trodden.demo.community import Community
from trodden_platform.hub.app import create_app
from trodden_platform.hub.db.tables import accounts
from trodden_platform.web import server
from trodden_taskgraph.format.version import Version

SITE = "https://town.example"

on_both_databases = pytest.mark.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


def variant(name, *moves, **element):
    def target(title, role):
        return {"element": {"role": role, "tag": "a", "name": title}}

    aim = target(name, "button")
    aim["element"] |= element
    return {
        "page": {"url": "/"},
        "target": aim,
        "moves": [{"do": "click", "target": target(one, "link")} for one in moves],
    }


def version(*buttons, site=SITE):
    opening = {
        "step": {"action": {"do": "open", "page": {"url": "/"}}, "effect": "read"},
        "variants": [{"page": {"url": "/"}}],
    }
    clicks = [
        {
            "step": {"action": {"do": "click"}, "target": {"role": "button", "name": name}, "effect": "read"},
            "variants": [variant(name)],
        }
        for name in buttons or ("Permits", "Renew")
    ]
    return {"site": {"main": site}, "body": [node | {"node": "step"} for node in (opening, *clicks)]}


def publication(name="renew", *buttons, site=SITE, **more):
    return {"format": 1, "name": name, "visibility": "public", "version": version(*buttons, site=site), **more}


def report(task="ada/renew", *, stop=None, repair=None, of=None, follows=None, **more):
    """What happens, happens at step 2 of 3."""
    steps = ["followed", "stopped", "unseen"] if stop else ["followed", "adapted" if repair else "followed", "followed"]
    return {
        "id": secrets.token_hex(16),
        "task": task,
        "version": Version.model_validate(of or version()).digest(),
        "at": datetime.now(UTC).isoformat(),
        "steps": steps,
        "stop": stop,
        "repairs": [{"step": 2, "variant": repair, "follows": follows}] if repair else [],
        **more,
    }


def ago(**time):
    return (datetime.now(UTC) - timedelta(**time)).isoformat()


class Api(Community):
    """`api("ada", "GET", "/tasks")` calls the hub as that account, made on first use; as None, with no token."""

    def __init__(self, folder, settings=None, database=None):
        super().__init__(folder, settings)
        self.database = database

    def __enter__(self):
        if self.database:
            self.url = self._stack.enter_context(server.in_background(create_app(self.database, self._settings)))
        else:
            super().__enter__()
        self.http = self._stack.enter_context(httpx2.Client(base_url=f"{self.url}/api/v1", timeout=60))
        self.tokens = {}
        return self

    def token(self, name):
        if name not in self.tokens:
            self.tokens[name] = self.add_user(name)
            if name.startswith("untrusted"):
                with self.database.transaction(write=True) as connection:
                    connection.execute(update(accounts).filter_by(name=name).values(trusted=False))
        return self.tokens[name]

    def __call__(self, who, method, path, body=None, **options):
        headers = {"Authorization": f"Bearer {self.token(who)}"} if who else {}
        return self.http.request(method, path, json=body, headers=headers | options.pop("headers", {}), **options)

    def ok(self, who, method, path, body=None):
        response = self(who, method, path, body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def publish(self, who="ada", *arguments, **more):
        return self.ok(who, "POST", "/tasks", publication(*arguments, **more))

    def report(self, who, *arguments, **more):
        return self.ok(who, "POST", "/reports", {"reports": [report(*arguments, **more)]})["receipts"][0]

    def repairs(self, task="ada/renew", who="ada"):
        return self.ok(who, "GET", f"/tasks/{task}/repairs?status=promoted&status=candidate&status=withdrawn")["items"]

    def rows(self, table):
        with self.database.transaction() as connection:
            return connection.execute(table.select().order_by(*table.primary_key)).all()

    def change(self, statement):
        with self.database.transaction(write=True) as connection:
            connection.execute(statement)

    def health(self, task="ada/renew"):
        return self.ok("ada", "GET", f"/tasks/{task}/health")


class HubProcess:
    """`trodden hub serve`, as an operator starts it."""

    def __init__(self, home, *flags):
        self.env, self.flags, self.port = (
            {"TRODDEN_HOME": str(home), "TRODDEN_HUB_DATABASE": "", "TRODDEN_HUB_REDIS": ""},
            flags,
            0,
        )

    def __enter__(self):
        words = command("hub", "serve", "--port", self.port, *self.flags)
        self.process = subprocess.Popen(words, env=os.environ | self.env, stderr=subprocess.PIPE, text=True)
        said = self.process.stderr.readline()
        self.url, self.port = re.search(r"http://[\d.]+:(\d+)", said).group(0, 1)
        httpx2.get(f"{self.url}/api/v1/tasks", timeout=60).raise_for_status()
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGTERM)
        assert "Traceback" not in self.process.communicate(timeout=30)[1]

    def operator(self, *words):
        done = trodden("hub", *words, env=self.env)
        assert done.returncode == 0, done.stderr
        return done.stdout
