"""A small site over SQLite, with a log-in, forms and a JSON API, for when no real application is at hand."""

import json
import re
import secrets
import sqlite3
from contextlib import closing
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from bench.faults.catalogue import PASSWORD
from bench.server import Reply, Request, Server

SCHEMA = """
create table orders (id integer primary key, customer, total numeric, state default 'open', refunded numeric);
insert into orders (id, customer, total) values
    (101, 'Alder Bakery', 42.5), (102, 'Birch Books', 118), (103, 'Cedar Cycles', 76.25), (104, 'Damson Dairy', 9.9);
create table shipments (order_id integer, carrier, reference);
create table moves (item, origin, destination, quantity integer);
"""
FRAME = "<!doctype html><html lang=en><meta charset=utf-8><title>Depot</title><body><main>%s</main></body></html>"
LOG_IN = """<h1>Log in</h1><form method=post action=/login><label>User name <input name=user></label>
<label>Password <input name=password type=password></label><button>Log in</button></form>"""
ORDER = """<h1>Order {id} for {customer}</h1><p>Total: {total:.2f}</p>
<form method=post action=/orders><input type=hidden name=token value={token}>
<input type=hidden name=order value={id}><input type=hidden name=amount value={total:.2f}>
<label>Carrier <input name=carrier></label> <label>Reference <input name=reference></label>
<button name=do value=ship>Ship</button> <button name=do value=refund>Refund</button></form>"""
# Like many applications, this page says that it has worked before the reply has come.
STOCK = """<h1>Move stock</h1><label>Item <input id=item></label> <label>From <input id=source></label>
<label>To <input id=target></label> <label>Quantity <input id=quantity type=number></label>
<button id=move>Move</button><p role=status id=said></p>
<script>move.onclick = () => {
  const body = { item: item.value, from: source.value, to: target.value, quantity: +quantity.value, op: "move" };
  fetch("/api/stock", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  said.textContent = "The stock was moved.";
}</script>"""


def _redirect(to: str, **headers: str) -> Reply:
    return Reply(status=303, headers={"Location": to, **headers})


def _json(body: object, status: int = 200) -> Reply:
    return Reply(json.dumps(body), status, {"Content-Type": "application/json"})


class Depot(Server):
    def __init__(self, file: Path) -> None:
        super().__init__()
        self.file = file
        self._notices: dict[str, str] = {}  # by session
        with closing(sqlite3.connect(file)) as database:
            database.executescript(SCHEMA)

    def _sql(self, statement: str, values: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        with closing(sqlite3.connect(self.file, timeout=30)) as database, database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(statement, values or {})]

    def answer(self, request: Request) -> Reply:
        if request.path == "/login":
            return self._log_in(request)
        session = "".join(re.findall(r"\bsession=(\w+)", request.cookie))
        if session not in self._notices:
            return _json({"error": "Log in first"}, 401) if request.path.startswith("/api/") else _redirect("/login")
        match request.method, request.path.strip("/").split("/"):
            case "GET", ["orders"]:
                return self._orders(session)
            case "GET", ["orders", number] if rows := self._sql("select * from orders where id = :n", {"n": number}):
                return Reply(FRAME % ORDER.format(**rows[0], token=secrets.token_hex(16)))
            case "POST", ["orders"]:
                return self._settle(session, dict(parse_qsl(request.body, keep_blank_values=True)))
            case "GET", ["stock"]:
                return Reply(FRAME % STOCK)
            case "POST", ["api", "stock"]:
                return self._move(json.loads(request.body))
        return Reply(FRAME % "<h1>Not found</h1>", 404)

    def _log_in(self, request: Request) -> Reply:
        if dict(parse_qsl(request.body)).get("password") != PASSWORD:
            return Reply(FRAME % LOG_IN)
        session = secrets.token_hex(16)
        self._notices[session] = ""
        return _redirect("/orders", **{"Set-Cookie": f"session={session}; Path=/; HttpOnly"})

    def _orders(self, session: str) -> Reply:
        notice, self._notices[session] = self._notices[session], ""
        row = "<tr><td><a href=/orders/{id}>{customer}</a><td>{total:.2f}<td>{state}"
        rows = "".join(row.format(**one) for one in self._sql("select * from orders"))
        said = f"<p role=status>{escape(notice)}</p>" if notice else ""
        table = f"<table><tr><th>Customer<th>Total<th>State{rows}</table>"
        return Reply(FRAME % f"<h1>Orders</h1>{said}<a href=/stock>Stock</a>{table}")

    def _settle(self, session: str, form: dict[str, str]) -> Reply:
        if form["do"] == "ship":
            self._sql("insert into shipments values (:order, :carrier, :reference)", form)
            self._sql("update orders set state = 'shipped' where id = :order", form)
        else:
            self._sql("update orders set state = 'refunded', refunded = :amount where id = :order", form)
        self._notices[session] = "The order was updated."
        return _redirect("/orders")

    def _move(self, body: dict[str, Any]) -> Reply:
        destination = body["to"] if body["op"] == "move" else "scrap"
        self._sql("insert into moves values (:item, :from, :to, :quantity)", body | {"to": destination})
        return _json({"ok": True, "id": self._sql("select count(*) as n from moves")[0]["n"]})
