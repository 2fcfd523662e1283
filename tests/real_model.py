"""A real, small chat model behind `transformers serve`, on a loopback port."""

import os
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.services import Service

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Made by scripts/test, apart from the main environment: spaCy imports PyTorch wherever it finds it, which is slow.
ENVIRONMENT = Path(__file__).parent.parent / ".venv" / "model"


class ModelServer(Service):
    def prepare(self):
        # The command would otherwise ask the network for its newest version.
        self.options = {
            "env": os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
        }
        self.url = f"http://127.0.0.1:{self.port}"

    def words(self):
        # Many processors have no fast bfloat16, and at this size the memory does not matter.
        flags = f"--host 127.0.0.1 --port {self.port} --device cpu --dtype float32"
        return [ENVIRONMENT / "bin" / "transformers", "serve", MODEL, *flags.split()]

    def answers(self):
        return httpx2.get(f"{self.url}/health").is_success


@contextmanager
def real_model():
    """Yields the base URL, and the model's name there."""
    if not (ENVIRONMENT / "ready").exists():
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{MODEL} is not installed. scripts/test installs it.")
    with ModelServer() as server:
        yield f"{server.ready().url}/v1", MODEL
