"""Damages a file, mostly in ways that keep it well-formed enough to get past its parser."""

import ast
import copy
import io
import json
import warnings
import zipfile
from collections.abc import Callable, Sequence
from random import Random
from typing import Any

ODD_TEXTS = (
    "", " ", "{", "}", "{x}", "${", "${x}", "\0", "\ud800", "\n", "'", '"', "\\", "(", "[", "*", "=", "%", "-1",
    "/", "//", "http://[", "http://a:99999", "javascript:x", "css=", "xpath=", "aria/", " >> ", "nth=x", "regexp:(",
    "1e999", "²", "a" * 5_000, "9" * 5_000, "(" * 500,
)  # fmt: skip
ODD_VALUES: tuple[Any, ...] = (
    None,
    True,
    0,
    -1,
    2**70,
    1.5,
    float("inf"),
    float("nan"),
    [],
    {},
    [[]],
    [None],
    *ODD_TEXTS,
)

Mutator = Callable[[bytes, Sequence[bytes], Random], bytes]


def _spliced(text: str, chance: Random) -> str:
    start = chance.randint(0, len(text))
    return text[:start] + chance.choice(ODD_TEXTS) + text[start + chance.choice((0, 0, 1, 5, len(text))) :]


def in_bytes(data: bytes, _: Sequence[bytes], chance: Random) -> bytes:
    start = chance.randint(0, len(data))
    return data[:start] + chance.randbytes(chance.randint(0, 3)) + data[start + chance.choice((0, 1, 9, len(data))) :]


def _places(value: Any) -> list[tuple[Any, Any]]:
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in ((value, key), *_places(value[key]))]


def _change(document: Any, donor: Any, chance: Random) -> None:
    if not (places := _places(document)):
        return
    # By key first, or the bulk of a file would take all the changes.
    key = chance.choice(list(dict.fromkeys(key for _, key in places)))
    holder = chance.choice([holder for holder, its in places if its == key])
    kin = [one[its] for one, its in _places(donor) if its == key] or [holder[key]]
    match chance.randrange(4):
        case 0:
            del holder[key]
        case 1 if isinstance(holder[key], str):
            holder[key] = _spliced(holder[key], chance)
        case 2:
            holder[key] = copy.deepcopy(chance.choice(kin))
        case _:
            holder[key] = copy.deepcopy(chance.choice(ODD_VALUES))


def in_json(data: bytes, others: Sequence[bytes], chance: Random) -> bytes:
    document, donor = json.loads(data), json.loads(chance.choice(others))
    for _ in range(chance.randint(1, 3)):
        _change(document, donor, chance)
    return json.dumps(document).encode()


def in_python(data: bytes, others: Sequence[bytes], chance: Random) -> bytes:
    with warnings.catch_warnings(action="ignore"):
        module, donor = ast.parse(data), ast.parse(chance.choice(others))
    nodes = [node for node in ast.walk(module) if isinstance(node, ast.expr | ast.stmt)]
    chosen = chance.sample(nodes, min(chance.randint(1, 3), len(nodes)))

    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            if node not in chosen:
                return self.generic_visit(node)
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and chance.random() < 0.5:
                return ast.Constant(_spliced(node.value, chance))
            if isinstance(node, ast.expr) and chance.random() < 0.4:
                return ast.parse(ascii(chance.choice(ODD_VALUES)), mode="eval").body
            kind = type(node) if chance.random() < 0.5 else ast.expr if isinstance(node, ast.expr) else ast.stmt
            kin = [one for one in ast.walk(donor) if isinstance(one, kind)] or [node]
            return copy.deepcopy(chance.choice(kin))

    try:
        return ast.unparse(ast.fix_missing_locations(Swap().visit(module))).encode(errors="backslashreplace")
    except ValueError:  # a swap inside an f-string cannot always be written
        return data


def in_trace(data: bytes, _: Sequence[bytes], chance: Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result := io.BytesIO(), "w") as archive:
        for name in (name for name in source.namelist() if name.endswith((".trace", ".stacks"))):
            lines = [json.loads(line) for line in source.read(name).splitlines()]
            calls = [line for line in lines if line.get("type") == "before"]
            for _turn in range(chance.randint(0, 3)):
                _change(calls if chance.random() < 0.7 else lines, calls, chance)
            archive.writestr(name, "\n".join(map(json.dumps, lines)))
    return result.getvalue()


BY_SUFFIX: dict[str, Mutator] = {".json": in_json, ".side": in_json, ".py": in_python, ".zip": in_trace}
