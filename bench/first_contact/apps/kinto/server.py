"""Serves Kinto with its administration console. usage: python server.py DATA PORT

Kinto keeps its data in memory here, so each write is followed by a copy into DATA/db.sqlite3 for the checks.
"""

import base64
import json
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path

import kinto
import waitress
from webob import Request

SUPPLIERS = {
    "type": "object",
    "required": ["name"],
    "properties": {
        "name": {"type": "string", "title": "Name"},
        "city": {"type": "string", "title": "City"},
        "category": {"type": "string", "title": "Category", "enum": ["Catering", "Cleaning", "Stationery"]},
        "days": {"type": "integer", "title": "Days to pay"},
        "approved": {"type": "boolean", "title": "Approved", "default": False},
    },
}
RECORDS = [
    ("Acorn Paper Ltd", "Leeds", "Stationery", 30, True),
    ("Bright Mops Ltd", "York", "Cleaning", 14, True),
    ("Crumb Lunches Ltd", "Hull", "Catering", 7, False),
    ("Dusty Inks Ltd", "Derby", "Stationery", 60, False),
    ("Early Beans Ltd", "Bath", "Catering", 30, True),
]

data, port = sys.argv[1:]
lock = threading.Lock()
application = kinto.main(
    {},
    **{
        "kinto.includes": "kinto.plugins.admin kinto.plugins.accounts",
        "kinto.storage_backend": "kinto.core.storage.memory",
        "kinto.cache_backend": "kinto.core.cache.memory",
        "kinto.permission_backend": "kinto.core.permission.memory",
        "kinto.userid_hmac_secret": "only-for-the-trial",
        "kinto.experimental_collection_schema_validation": "true",
        "kinto.experimental_permissions_endpoint": "true",
        "kinto.account_create_principals": "system.Everyone",
        "kinto.bucket_create_principals": "account:office",
        "multiauth.policies": "account",
        "multiauth.policy.account.use": "kinto.plugins.accounts.AccountsPolicy",
    },
)


def call(path, put=None, signed_in=True):
    """Reads or writes one object through Kinto's API, within this process."""
    request = Request.blank(f"/v1{path}")
    if signed_in:
        request.authorization = ("Basic", base64.b64encode(b"office:lab-pass-123").decode())
    if put is not None:
        request.method, request.content_type = "PUT", "application/json"
        request.body = json.dumps({"data": put}).encode()
    return json.loads(request.get_response(application).body)["data"]


def objects(parent="", kinds=("buckets",)):
    children = {"buckets": ("collections", "groups"), "collections": ("records",)}
    for kind in kinds:
        for item in call(f"{parent}/{kind}"):
            yield f"{parent}/{kind}", item["id"], json.dumps(item, sort_keys=True)
            yield from objects(f"{parent}/{kind}/{item['id']}", children.get(kind, ()))


def copy():
    with lock, closing(sqlite3.connect(Path(data, "db.sqlite3"))) as database, database:
        database.execute("create table if not exists object (parent, id, data)")
        database.execute("delete from object")
        database.executemany("insert into object values (?, ?, ?)", objects())


def copying(environ, start_response):
    writes = environ["REQUEST_METHOD"] not in ("GET", "HEAD", "OPTIONS")
    response = application(environ, start_response)
    if writes:
        copy()
    return response


call("/accounts/office", {"password": "lab-pass-123"}, signed_in=False)
call("/buckets/purchasing", {})
call("/buckets/purchasing/groups/buyers", {"members": ["account:office"]})
call("/buckets/purchasing/collections/contracts", {})
suppliers = "/buckets/purchasing/collections/suppliers"
call(suppliers, {"schema": SUPPLIERS, "displayFields": ["name", "city", "category"]})
for number, record in enumerate(RECORDS, 1):
    call(f"{suppliers}/records/supplier-{number}", dict(zip(SUPPLIERS["properties"], record, strict=True)))
copy()
waitress.serve(copying, host="127.0.0.1", port=int(port))
