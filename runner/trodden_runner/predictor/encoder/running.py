"""Runs a trained encoder through ONNX, with no PyTorch."""

import asyncio
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from trodden_runner.predictor.encoder.inputs import arrays_of, pixels_of
from trodden_taskgraph import extras
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.store.library.experience import Example

IMAGE_ENCODER, NETWORK = "eye.onnx", "network.onnx"


def _session(path: Path) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class ImageEncoder:
    def __init__(self, folder: Path) -> None:
        self._session = _session(folder / IMAGE_ENCODER)

    def encode(self, picture: bytes) -> np.ndarray:
        if not picture:
            return np.zeros(self._session.get_outputs()[0].shape[-1], np.float32)
        return np.asarray(self._session.run(None, {"pixels": pixels_of(picture)})[0][0])


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @cached_property
    def _parts(self) -> tuple[ImageEncoder, Any]:
        return ImageEncoder(self._folder), _session(self._folder / NETWORK)

    def risk(self, example: Example) -> float:
        image_encoder, network = self._parts
        arrays = arrays_of(example) | {"sight": image_encoder.encode(example.picture)}
        return float(network.run(None, {name: array[None] for name, array in arrays.items()})[0][0])

    async def weigh(self, example: Example) -> float:
        remedy = "Train it with `trodden predictor train --model encoder`."
        if not self._folder.exists():
            raise ModelError(f"There is no encoder yet. {remedy}")
        try:
            risk = await asyncio.to_thread(self.risk, example)
        except ImportError:
            command = extras.install_command(["train"])
            raise ModelError(f"The encoder reads pictures with Pillow, from the extra `train`: {command}") from None
        except Exception:  # onnxruntime's errors have no base class of their own
            risk = -1
        if not 0 <= risk <= 1:
            raise ModelError(f"The encoder in {self._folder} is damaged. {remedy}")
        return risk
