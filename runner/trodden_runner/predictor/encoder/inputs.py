"""Converts an example to the network's input arrays. Words are hashed, so there is no vocabulary to store."""

import io
import re
import zlib
from collections.abc import Iterable, Sequence

import numpy as np

from trodden_taskgraph.store.library.experience import Example

BUCKETS = 4096  # 0 is padding
WORDS = 12  # per line
ACTIONS = 8  # the goal, the steps before, and last the step itself
NODES = 32
SIGNS = 24
SIDE = 224  # pixels


def _ids(words: Iterable[str], length: int) -> list[int]:
    ids = [1 + zlib.crc32(word.encode(errors="replace")) % (BUCKETS - 1) for word in words][:length]
    return ids + [0] * (length - len(ids))


def _lines(lines: Sequence[str]) -> np.ndarray:
    return np.array([_ids(re.findall(r"\w+", line.lower()), WORDS) for line in lines], np.int64)


def _below(lines: Sequence[str]) -> np.ndarray:
    """Returns the adjacency matrix of an indented tree, in which each node is linked to itself and its children."""
    edges, parents = np.eye(NODES, dtype=np.float32), list[int]()
    for node, line in enumerate(lines):
        del parents[len(line) - len(line.lstrip(" ")) :]
        edges[parents[-1:], node] = 1
        parents.append(node)
    return edges


def arrays_of(example: Example) -> dict[str, np.ndarray]:
    goal, history, page, action = (example.words.get(part, []) for part in ("goal", "history", "page", "action"))
    history, page, sizes = history[2 - ACTIONS :], page[:NODES], list(example.signs.values())[:SIGNS]
    return {
        "actions": _lines([" ".join(goal), *[""] * (ACTIONS - 2 - len(history)), *history, " ".join(action)]),
        "nodes": _lines([*page, *[""] * (NODES - len(page))]),
        "edges": _below(page),
        "signs": np.array(_ids(example.signs, SIGNS), np.int64),
        "sizes": np.array(sizes + [0] * (SIGNS - len(sizes)), np.float32),
    }


def pixels_of(picture: bytes) -> np.ndarray:
    """Scales the screenshot to the network's input without cropping, since a notice is often at the edge."""
    from PIL import Image

    with Image.open(io.BytesIO(picture), formats=["PNG"]) as image:
        small = image.convert("RGB").resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    return np.asarray(small, np.float32).transpose(2, 0, 1)[None] / 255
