"""The settings that select a model. This module imports nothing heavy."""

import ipaddress
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from trodden_taskgraph import extras, settings
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import origin_of

HOSTED = "https://api.openai.com/v1"
SECONDS = 120
PAGE_CHARACTERS = 12_000


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Endpoint:
    model: str
    url: str
    key: str = field(default="", repr=False)
    local: bool = False  # on this machine, so prompts need not be anonymized
    seconds: float = SECONDS
    page_characters: int = PAGE_CHARACTERS

    @classmethod
    def configured(cls) -> "Endpoint | None":
        """Returns None unless a model is named: an API key that is set for other programs is no consent to use it."""
        if not (model := settings.get("model")):
            return None
        if not extras.usable("TRODDEN_MODEL", "llm", "Going on without the language model."):
            return None
        url = os.environ.get("OPENAI_BASE_URL", "").strip() or HOSTED
        if not origin_of(url):
            raise BadInput("OPENAI_BASE_URL is not a web address. Give one such as http://127.0.0.1:8080/v1.")
        # A loopback server may relay to a remote one. Ollama shows that in the model's name; otherwise the user says.
        relayed = settings.is_on("model_remote", unset=False, unclear=True)
        return cls(
            model,
            url,
            os.environ.get("OPENAI_API_KEY", "").strip(),
            is_loopback(url) and not relayed and not model.endswith((":cloud", "-cloud")),
            settings.number("TRODDEN_MODEL_SECONDS", SECONDS, 1, 1_000_000),
            settings.number("TRODDEN_MODEL_PAGE", PAGE_CHARACTERS, 300, 1_000_000),
        )

    @classmethod
    def required(cls, what: str) -> "Endpoint":
        extras.require(what, "llm")
        if (endpoint := cls.configured()) is None:
            raise BadInput(
                f"{what} needs a language model. Set TRODDEN_MODEL to its name, "
                "and OPENAI_BASE_URL or OPENAI_API_KEY to reach it."
            )
        return endpoint
