"""Takes secrets, cookies and tokens out of a Playwright trace, or refuses to write it."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from trodden_anonymizer.redactor import SHORT, Redactor
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.errors import TroddenError

CREDENTIAL = re.compile(r"cookie|authorization|token|api-?key|secret|session", re.I)
SHORTEST_TOKEN = 12  # a shorter value of a cookie is a setting, such as "dark"
GONE = "{removed}"
OWN_CALLS = ("evaluateExpression", "evaluateExpressionHandle", "evalOnSelector", "evalOnSelectorAll")


class Unsafe(TroddenError):
    pass


def _credentials(value: Any, is_cookie: bool = False) -> Iterator[str]:
    """Blanks them where they stand, and gives them so that they can be looked for elsewhere."""
    if isinstance(value, list):
        for one in value:
            yield from _credentials(one, is_cookie)
    elif isinstance(value, dict):
        name = value.get("name")
        if isinstance(value.get("value"), str) and (is_cookie or (isinstance(name, str) and CREDENTIAL.search(name))):
            if "cookie" not in str(name).lower() or is_cookie:
                yield value["value"].rpartition(" ")[2]
            value["value"] = GONE
        for key, one in value.items():
            yield from _credentials(one, key in ("cookies", "localStorage"))


def _scrubbed(value: Any, redactor: Redactor, renamed: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _scrubbed(one, redactor, renamed) for key, one in value.items()}
    if isinstance(value, list):
        return [_scrubbed(one, redactor, renamed) for one in value]
    if not isinstance(value, str):
        return value
    folder, _, name = value.rpartition("/")
    return folder + "/" * bool(folder) + renamed[name] if name in renamed else redactor.scrub(value)


def _without_own_calls(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Trodden's looks at the page hold every field's value, and would bury the steps."""
    own = {one["callId"] for one in events if one.get("method") in OWN_CALLS and "callId" in one}
    return [one for one in events if one.get("callId") not in own]


def keep_scrubbed(raw: Path, path: Path, secrets: Secrets) -> None:
    if any(field.single for field in secrets.fields):
        raise Unsafe("A secret was typed into a row of boxes, where it cannot be found again")
    with zipfile.ZipFile(raw) as source:
        members = {name: source.read(name) for name in source.namelist() if not name.endswith(".stacks")}
    lists = {
        name: _without_own_calls([json.loads(line) for line in members.pop(name).split(b"\n") if line])
        for name in list(members)
        if name.endswith((".trace", ".network"))
    }
    tokens = {one for one in _credentials(list(lists.values())) if len(one) >= SHORTEST_TOKEN}
    redactor, renamed = Redactor(), dict[str, str]()
    redactor.add_all({**secrets.values, **{f"token_{number}": one for number, one in enumerate(sorted(tokens))}})
    for name, data in list(members.items()):
        try:
            clean = redactor.scrub(data.decode()).encode()
        except UnicodeDecodeError:
            clean = b"" if redactor.found_in(data.decode("latin-1") + data.decode(errors="ignore")) else data
        if clean != data:
            # A resource is named by its hash, against which a password could be guessed.
            renamed[Path(name).name] = new = hashlib.sha1(clean).hexdigest() + Path(name).suffix
            del members[name]
            members[f"resources/{new}"] = clean
    for name, events in lists.items():
        lines = (json.dumps(_scrubbed(one, redactor, renamed), ensure_ascii=False) + "\n" for one in events)
        members[name] = "".join(lines).encode(errors="replace")
    found = {name for data in members.values() for name in secrets.redactor.found_in(data.decode(errors="ignore"))}
    if left := [name for name in found if len(secrets.values[name]) >= SHORT and name != secrets.values[name]]:
        raise Unsafe(f"{{{min(left)}}} could not be taken out of it")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as kept:
        for name, data in members.items():
            kept.writestr(name, data)
