"""A real, small chat model behind `transformers serve`, on a loopback port."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from tests.services import Service

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Made by scripts/test --all, apart from the main environment: it is large, and needs an older tokenizers.
ENVIRONMENT = Path(__file__).parent.parent / ".venv" / "model"


class ModelServer(Service):
    model = MODEL

    def prepare(self):
        # The command would otherwise ask the network for its newest version.
        self.options = {
            "env": os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1", "OMP_NUM_THREADS": "1"}
        }
        self.url = f"http://127.0.0.1:{self.port}"

    def words(self):
        # Many processors have no fast bfloat16, and at this size the memory does not matter.
        flags = f"--host 127.0.0.1 --port {self.port} --device cpu --dtype float32"
        return [ENVIRONMENT / "bin" / "transformers", "serve", self.model, *flags.split()]

    def answers(self):
        return httpx2.get(f"{self.url}/health").is_success


def _require():
    if not (ENVIRONMENT / "ready").exists():
        missing = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        missing(f"{MODEL} is not installed. `scripts/test --all` installs it.")


@contextmanager
def real_model(model=MODEL):
    """Yields the base URL, and the model's name there."""
    _require()
    with type("Server", (ModelServer,), {"model": model})() as server:
        yield f"{server.ready().url}/v1", model


def with_pytorch(*words, env=None, status=0):
    """Runs the Python that has the extra `train`."""
    _require()
    env = os.environ | {"OMP_NUM_THREADS": "1"} | (env or {})
    done = subprocess.run([ENVIRONMENT / "bin" / "python", *words], env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done
