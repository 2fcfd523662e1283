"""A small local sentence model: a second opinion on whether two labels are related, and search by meaning."""

import logging
import os
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from trodden_taskgraph import extras, settings

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # thresholds and stored vectors depend on these very weights
DOWNLOAD_SECONDS = 30  # for 24 MB
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
MOST_TOKENS = 32  # of a label
MOST_SENTENCE_TOKENS = 96
DIMENSIONS = 384

log = logging.getLogger("trodden.match")


class Embedder(Protocol):
    def closeness(self, text: str, others: Sequence[str]) -> list[float]:
        """Returns the cosine similarity between the text and each of the others."""


class MiniLM:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        loaded: Any = Tokenizer.from_file(str(tokenizer))
        # With the extra `train`, transformers holds tokenizers at 0.23, which has no such step.
        self._tokenizer = loaded.compile() if hasattr(loaded, "compile") else loaded
        self._vectors: dict[str, Any] = {}

    def closeness(self, text: str, others: Sequence[str]) -> list[float]:
        vector = self._vector(text)
        return [float(vector @ self._vector(other)) for other in others]

    def packed(self, text: str) -> bytes:
        """Returns a sentence's vector for storage, as one signed byte for each dimension."""
        vector = self._encode(text[: MOST_SENTENCE_TOKENS * 20], MOST_SENTENCE_TOKENS)
        return bytes((vector * (127 / abs(vector).max())).round().astype("int8").tobytes())

    def _vector(self, text: str) -> Any:
        if text not in self._vectors:
            if len(self._vectors) > 10_000:
                self._vectors.clear()
            self._vectors[text] = self._encode(text, MOST_TOKENS)
        return self._vectors[text]

    def _encode(self, text: str, most: int) -> Any:
        import numpy

        # One text at a time: the model is quantized per batch, so other texts in a batch would change its vector.
        tokens = [token for token in self._tokenizer.encode(text).ids if token][:most]
        ids = numpy.array([tokens], dtype=numpy.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = self._session.run(None, feed)[0][0].mean(axis=0)
        return mean / numpy.linalg.norm(mean)


def cosines(packed: bytes, others: Sequence[bytes]) -> list[float]:
    import numpy

    rows = numpy.frombuffer(b"".join([packed, *others]), numpy.int8).reshape(-1, DIMENSIONS).astype(numpy.float32)
    lengths = numpy.sqrt(numpy.einsum("ij,ij->i", rows, rows))
    return list((numpy.einsum("ij,j->i", rows[1:], rows[0]) / (lengths[1:] * lengths[0])).tolist())


def _cached() -> list[Path]:
    """Returns the model's files, or nothing if one of them has not been downloaded."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in FILES]
    paths = [Path(one) for one in found if isinstance(one, str)]
    return paths if len(paths) == len(FILES) else []


def is_cached() -> bool:
    return bool(_cached())


def _download() -> list[Path]:
    """Gives up waiting after `DOWNLOAD_SECONDS`. The library's own limits are per read, and it retries."""
    from huggingface_hub import hf_hub_download

    files = Future[list[Path]]()

    def work() -> None:
        try:
            files.set_result([Path(hf_hub_download(REPOSITORY, name, revision=REVISION)) for name in FILES])
        except Exception as error:
            files.set_exception(error)

    # A daemon, so that a slow download may finish for the next process, but a stalled one cannot keep this one alive.
    threading.Thread(target=work, name="embedding download", daemon=True).start()
    return files.result(DOWNLOAD_SECONDS)


@cache
def load() -> MiniLM | None:
    """Returns the model, downloading it on first use, or None if it is turned off or unavailable."""
    setting = settings.get("embeddings")
    without = "Labels and searches are matched by their words alone, so a renamed control may stop a run."
    if setting == "off" or not extras.usable("The embedding model", "ml", without):
        return None
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        tokenizer, weights = [Path(setting, name) for name in FILES] if setting else _cached() or _download()
        return MiniLM(tokenizer, weights)
    except Exception as error:  # three libraries and a network: whatever failed, matching goes on without
        fetch = f"`hf download {REPOSITORY} {' '.join(FILES)} --revision {REVISION}` fetches it"
        remedy = "Check TRODDEN_EMBEDDINGS" if setting else fetch
        log.warning("Matching without the embedding model, so more cautiously (%s). %s.", type(error).__name__, remedy)
        return None
