"""Serves the built page and keeps its claims in SQLite. Usage: server.py PAGES DATA PORT."""

import json
import sqlite3
import sys
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PAGES, DATA, PORT = sys.argv[1:]
FIELDS = ("purpose", "category", "amount", "spent", "payment", "receipt", "status")


def connect():
    database = sqlite3.connect(Path(DATA, "db.sqlite3"))
    database.row_factory = sqlite3.Row
    return closing(database)


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/claims":
            return super().do_GET()
        with connect() as database:
            return self.answer([dict(row) for row in database.execute("select * from claim order by id")])

    def change(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        values = {name: value for name, value in sent["values"].items() if name in FIELDS}
        chosen = [values | {"id": one} for one in sent["ids"]]
        with connect() as database, database:
            if self.command == "POST":
                marks = ", ".join(f":{name}" for name in values)
                database.execute(f"insert into claim ({', '.join(values)}) values ({marks})", values)
            elif self.command == "PATCH":
                settings = ", ".join(f"{name} = :{name}" for name in values)
                database.executemany(f"update claim set {settings} where id = :id", chosen)
            else:
                database.executemany("delete from claim where id = :id", chosen)
        self.answer({})

    def do_POST(self):
        self.change()

    def do_PATCH(self):
        self.change()

    def do_DELETE(self):
        self.change()

    def answer(self, value):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


with connect() as fresh:
    fresh.executescript(Path(__file__).with_name("seed.sql").read_text(encoding="utf-8"))
ThreadingHTTPServer(("127.0.0.1", int(PORT)), partial(Handler, directory=PAGES)).serve_forever()
