"""Sharing from end to end, against a hub on PostgreSQL behind a proxy that speaks HTTPS."""

import json
import ssl

import httpx2
import pytest

from bench.server import Reply, Server
from tests.certificates import Authority
from tests.lab import form, ok, trodden
from tests.pages import field
from tests.services import Hub, until


class HttpsProxy(Server):
    def __init__(self, upstream, authority):
        super().__init__(tls=authority.server())
        self.upstream = upstream

    def answer(self, request):
        headers = {**request.headers, "x-forwarded-proto": "https"}
        reply = httpx2.request(
            request.method, self.upstream + request.target, content=request.body, headers=headers, timeout=60
        )
        passed = {
            name.title(): reply.headers[name]
            for name in ("content-type", "location", "set-cookie")
            if name in reply.headers
        }
        return Reply(reply.text, reply.status_code, passed)


@pytest.mark.long
def test_one_users_repair_serves_the_next(lab, tmp_path, postgres, redis, impatient):
    site, authority = lab.site, Authority(tmp_path)
    site.pages["/"] = form("<label>Street <input name=street></label>", "Order a bin", "/order", "Bins")
    (script := tmp_path / "script.py").write_text(
        site.script(
            "page.get_by_label('Street').fill('12 Quillfeather Lane')\npage.get_by_role('button', name='Order a bin').click()"
        )
    )
    env = {"TRODDEN_HUB_DATABASE": postgres.create(), "TRODDEN_HUB_REDIS": redis.url}
    with (
        Hub(env, "serve") as hub,
        Hub(env, "worker", "--concurrency", 1),
        HttpsProxy(hub.ready().url, authority) as proxy,
    ):
        tokens = {name: ok("hub", "add-user", name, env=env).stdout.strip() for name in ("ada", "ben", "cleo")}

        def as_(who):
            own = {"TRODDEN_HOME": str(tmp_path / who), "TRODDEN_TOKEN": tokens[who]}
            return own | {"TRODDEN_HUB": proxy.url, "SSL_CERT_FILE": str(authority.file)}

        def run(who, street):
            site.requests.clear()
            result = json.loads(ok("run", "ada/order", "-p", f"street={street}", "--json", env=as_(who)).stdout)
            assert site.posts == [{"path": "/order", "street": street}]
            return [repair["source"] for repair in result["repairs"]]

        def repairs():
            return json.loads(ok("repairs", "order", "--json", env=as_("ada")).stdout)["items"]

        ok("import", script, "--name", "order", "--yes", env=as_("ada"))
        ok("publish", "order", "--yes", "--visibility", "public", env=as_("ada"))
        untrusting = as_("ben") | {"SSL_CERT_FILE": str(Authority(tmp_path, "stranger").file)}
        assert "certificate" in trodden("pull", "ada/order", "--yes", env=untrusting).stderr
        ok("pull", "ada/order", "--yes", env=as_("ben"))
        assert run("ben", "7 Marrowgate Road") == []

        site.pages["/"] = site.pages["/"].replace("Order a bin", "Request a container").replace("id=go", "id=ask")
        assert run("ben", "9 Marrowgate Road") not in ([], ["crowd"])
        (repair,) = repairs()
        assert (repair["status"], repair["proposed_by"]) == ("candidate", "ben")

        trust = ssl.create_default_context(cafile=authority.file)
        with httpx2.Client(base_url=proxy.url, verify=trust, follow_redirects=True, timeout=60) as ada:
            ada.post("/log-in", data={"csrf": field(ada.get("/log-in"), "csrf"), "token": tokens["ada"]})
            assert "__Host-trodden-hub" in ada.cookies
            page = f"/tasks/ada/order/repairs/{repair['id']}"
            ada.post(page, data={"csrf": field(ada.get(page), "csrf"), "verdict": "approve"}).raise_for_status()
        until(lambda: repairs()[0]["status"] == "promoted")

        ok("pull", "ada/order", "--yes", env=as_("cleo"))
        assert run("cleo", "3 Ash Way") == ["crowd"]
        assert [(one["proposed_by"], one["confirmations"]) for one in repairs()] == [("ben", 1)]
    sent = " ".join(request.target + request.body for request in proxy.requests).lower()
    assert [word for word in ("quillfeather", "marrowgate", "ash way") if word in sent] == []
