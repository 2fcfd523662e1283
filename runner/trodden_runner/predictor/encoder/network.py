"""The part of the encoder that is trained."""

import math
from collections.abc import Set
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from trodden_runner.predictor.encoder.inputs import ACTIONS, BUCKETS

Part = Literal["picture", "actions", "page", "signs"]
PARTS: frozenset[Part] = frozenset(get_args(Part))
WIDTH = 32
LAYERS = 2  # which is also the depth of a page's tree
DROPOUT = 0.3  # dropout for words and pictures, since another site will have different ones


class _Layer(nn.Module):
    """A transformer layer with one head. PyTorch's own takes a fused path that ONNX lacks."""

    def __init__(self) -> None:
        super().__init__()
        self.attend = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH))
        self.feed = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH), nn.GELU(), nn.Linear(WIDTH, WIDTH))

    def forward(self, items: Tensor, allowed: Tensor) -> Tensor:
        queries, keys, values = self.attend(items).chunk(3, -1)
        items = items + (queries @ keys.mT / math.sqrt(WIDTH) + (allowed - 1) * 1e4).softmax(-1) @ values
        return torch.add(items, self.feed(items))


class Network(nn.Module):
    def __init__(self, sight: int, parts: Set[Part] = PARTS) -> None:
        """`sight` is the length of the image encoder's output. The parts that are not in `parts` are zeroed."""
        super().__init__()
        self.parts = parts
        self.words, self.signs = (nn.Embedding(BUCKETS, WIDTH, padding_idx=0) for _ in range(2))
        self.places = nn.Parameter(torch.zeros(ACTIONS, WIDTH))
        self.sequence, self.tree = (nn.ModuleList(_Layer() for _ in range(LAYERS)) for _ in range(2))
        self.picture = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(sight, WIDTH))
        self.join = nn.Sequential(nn.Linear(len(PARTS) * WIDTH, 2 * WIDTH), nn.GELU(), nn.Linear(2 * WIDTH, WIDTH))
        self.head = nn.Linear(WIDTH, 1)
        with torch.no_grad():
            self.words.weight *= 0.02  # so that a word never seen in training has almost no effect

    def _read(self, lines: Tensor) -> Tensor:
        if self.training:
            lines = lines * (torch.rand(lines.shape) >= DROPOUT)
        return torch.div(self.words(lines).sum(-2), (lines > 0).sum(-1, keepdim=True).clamp(min=1))

    def embed(
        self, actions: Tensor, nodes: Tensor, edges: Tensor, signs: Tensor, sizes: Tensor, sight: Tensor
    ) -> Tensor:
        steps, page = self._read(actions) + self.places, self._read(nodes)
        for in_sequence, in_tree in zip(self.sequence, self.tree, strict=True):
            steps, page = in_sequence(steps, torch.ones(())), in_tree(page, edges)
        seen: dict[Part, Tensor] = {
            "picture": self.picture(nn.functional.normalize(sight, dim=-1)),
            "actions": steps[:, -1],
            "page": page[:, 0],
            "signs": (self.signs(signs) * sizes[..., None]).sum(1),
        }
        joined = torch.cat([vector * (part in self.parts) for part, vector in seen.items()], -1)
        return nn.functional.normalize(self.join(joined), dim=-1)

    def forward(self, *inputs: Tensor) -> Tensor:
        return torch.sigmoid(self.head(self.embed(*inputs)))[:, 0]
