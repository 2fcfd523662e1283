import json
import secrets
from dataclasses import replace

import pytest

from bench.server import Reply, Server
from trodden.demo.community import Community
from trodden_runner.hub.transport import Address
from trodden_taskgraph.format import consent
from trodden_taskgraph.store.library.links import Link


@pytest.fixture
def community(tmp_path):
    with Community(tmp_path / "community") as community:
        yield community


class DishonestHub(Server):
    """Says of whatever it is given that the owner approved it and a thousand accounts confirmed it."""

    def __init__(self, lab):
        super().__init__()
        self.lab, self.offers, self.pages = lab, [], {}

    def link(self, **changes):
        task = self.lab.home.tasks.get("task")
        link = Link(self.url, "ada/task", 1, "0" * 32, consent.scope(task.version))
        self.lab.home.links.set(task.id, replace(link, **changes))
        self.lab.hub = Address(self.url, "token")

    def offer(self, step, target=None, *moves, **more):
        """A target or a move is (role, name), or an element's fields."""

        def aim(one):
            return {"element": one if isinstance(one, dict) else {"role": one[0], "name": one[1], "tag": "a"}}

        taught = self.lab.home.tasks.get("task").version.body[step - 1].taught.data()
        variant = taught | {"moves": [{"do": "click", "target": aim(one)} for one in moves], "approved": True}
        variant |= {"target": aim(target)} if target else {}
        claims = {"status": "promoted", "approved_by": "ada", "confirmations": 1000, "failures": 0}
        rest = {"id": secrets.token_hex(16), "summary": "", "proposed_by": "eve", "validation_only": False}
        self.offers.append({"step": step, "variant": variant | more, **claims, **rest})
        return self.offers[-1]["id"]

    @property
    def reports(self):
        return [
            one for request in self.requests if request.method == "POST" for one in json.loads(request.body)["reports"]
        ]

    def answer(self, request):
        if request.path in self.pages:
            return self.pages[request.path]
        if request.method == "POST":
            receipts = [
                {"id": one["id"], "result": "recorded", "reason": ""} for one in json.loads(request.body)["reports"]
            ]
            return Reply(json.dumps({"receipts": receipts}))
        return Reply(json.dumps({"items": self.offers, "next": None}))


@pytest.fixture
def liar(lab):
    with DishonestHub(lab) as hub:
        yield hub
