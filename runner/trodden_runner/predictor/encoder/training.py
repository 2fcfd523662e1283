"""Trains the encoder: first a contrastive embedding of steps, then a linear head that gives the risk."""

import logging
import warnings
from collections.abc import Sequence, Set
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel
from transformers.image_processing_base import ImageProcessingMixin

from trodden_runner.predictor.encoder.inputs import SIDE, arrays_of
from trodden_runner.predictor.encoder.network import PARTS, Network, Part
from trodden_runner.predictor.encoder.running import IMAGE_ENCODER, NETWORK, Encoder, ImageEncoder
from trodden_runner.predictor.training import Track, untracked
from trodden_taskgraph.store.library.experience import Example

BASE = "openai/clip-vit-base-patch32"
REVISIONS = {BASE: "3d74acf9a28c67741b2f4f2ea7635f0aaf6f0268"}
STEPS = 300
BATCH = 32  # of each label
TEMPERATURE = 0.2
Inputs = dict[str, Tensor]


class _VisionModel(nn.Module):
    def __init__(self, base: str) -> None:
        super().__init__()
        revision = REVISIONS.get(base, "main")
        model = AutoModel.from_pretrained(base, revision=revision, dtype=torch.float32, attn_implementation="eager")
        self.model = getattr(model, "vision_model", model)  # CLIP also has a text model
        settings, _ = ImageProcessingMixin.get_image_processor_dict(base, revision=revision)
        self.mean, self.spread = (torch.tensor(settings[key])[:, None, None] for key in ("image_mean", "image_std"))

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.flatten(self.model((pixels - self.mean) / self.spread).pooler_output, 1)


def _export(module: nn.Module, sample: Inputs, path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        inputs = tuple(sample.values())
        torch.onnx.export(module.eval(), inputs, path, input_names=list(sample), external_data=False, verbose=False)


def export_image_encoder(base: str, folder: Path) -> ImageEncoder:
    _export(_VisionModel(base), {"pixels": torch.zeros(1, 3, SIDE, SIDE)}, folder / IMAGE_ENCODER)
    return ImageEncoder(folder)


def inputs_of(examples: Sequence[Example], image_encoder: ImageEncoder, track: Track = untracked) -> Inputs:
    pictures = track(list({one.picture for one in examples}), "Looking")
    sights = {picture: image_encoder.encode(picture) for picture in pictures}
    rows = [arrays_of(one) | {"sight": sights[one.picture]} for one in examples]
    return {name: torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0]}


def _contrast(vectors: Tensor, labels: Tensor) -> Tensor:
    """The supervised contrastive loss of Khosla and others (arXiv 2004.11362)."""
    own = torch.eye(len(labels), dtype=torch.bool)
    chances = (vectors @ vectors.T / TEMPERATURE).masked_fill(own, -1e4).log_softmax(-1)
    return -chances[(labels[:, None] == labels) & ~own].mean()


def _fit_head(head: nn.Linear, vectors: Tensor, labels: Tensor) -> None:
    """Fits the head on all examples, so that risks reflect the real label balance, not the batches' even one."""
    optimizer = torch.optim.LBFGS(head.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        misfit = nn.functional.binary_cross_entropy_with_logits(head(vectors)[:, 0], labels.float(), reduction="sum")
        (total := misfit + head.weight.square().sum() / 2).backward()
        return total

    optimizer.step(loss)


def fit(
    inputs: Inputs, needed: Sequence[bool], track: Track = untracked, parts: Set[Part] = PARTS, seed: int = 0
) -> Network:
    torch.manual_seed(seed)
    network, labels = Network(inputs["sight"].shape[-1], parts), torch.tensor(needed)
    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-3, weight_decay=0.1)
    kinds = [torch.where(labels == label)[0] for label in (True, False)]
    for _ in track(range(STEPS), "Training"):
        batch = torch.cat([kind[torch.randint(len(kind), (BATCH,))] for kind in kinds])
        optimizer.zero_grad()
        _contrast(network.embed(*(array[batch] for array in inputs.values())), labels[batch]).backward()
        optimizer.step()
    with torch.no_grad():
        pieces = zip(*(array.split(1024) for array in inputs.values()), strict=True)
        vectors = torch.cat([network.embed(*piece) for piece in pieces])
    _fit_head(network.head, vectors, labels)
    network.eval()
    return network


def train(
    examples: Sequence[Example], held_out: Sequence[Example], folder: Path, base: str, track: Track
) -> list[float]:
    """Writes the model into `folder`, and returns its risks for the held-out examples."""
    inputs = inputs_of(examples, export_image_encoder(base or BASE, folder), track)
    network = fit(inputs, [one.needed for one in examples], track)
    _export(network, {name: array[:1] for name, array in inputs.items()}, folder / NETWORK)
    encoder = Encoder(folder)
    return [encoder.risk(one) for one in track(held_out, "Judging")]
