"""Asks a model for an answer of a given shape. Every failure of the endpoint is raised as a `ModelError`."""

import asyncio
import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from trodden_anonymizer.gate.cleared import Cleared
from trodden_runner.llm.endpoint import Endpoint
from trodden_runner.llm.usage import Usage
from trodden_taskgraph.errors import ModelError
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.network import unusable_network

if TYPE_CHECKING:
    import openai

    from trodden_anonymizer.gate.prompts import Prompt

A = TypeVar("A", bound=BaseModel)
T = TypeVar("T")

TRIES = 3
PAUSE_SECONDS = 1.0  # doubled at each retry, unless the endpoint sends Retry-After
LONGEST_PAUSE = 30
# A model's reasoning counts against the limit on its reply. Nearly every endpoint accepts the first of these.
REPLY_TOKENS = 4_096
THINKING_TOKENS = 32_768  # once a reply has been cut off
FEWEST_REPLY_TOKENS = 512  # the limit is halved down to this while the endpoint refuses it
CHOICE_TOKENS = 12
LONGEST_REPLY = 100_000
CHARACTERS_PER_TOKEN = 4
CHECK_PROXY = "Check OPENAI_BASE_URL, and any proxy in ALL_PROXY or HTTPS_PROXY"
REMEDIES = {
    401: "Check OPENAI_API_KEY",
    403: "Check OPENAI_API_KEY",
    404: "Check TRODDEN_MODEL, and that OPENAI_BASE_URL ends in /v1",
    429: "It is limiting your requests, or the quota is used up. Try again later",
}
_LIMIT_NAMED = re.compile(r"max_?(new_|output_|completion_)?tokens|in the completion", re.I)
_TOO_LARGE = re.compile(r"too (large|high|big)|less than|greater than|at most|exceed|maximum|range|<=", re.I)


class Unusable(Exception):
    """An answer cannot be used. The message goes back to the model unmasked, so it must have no page data."""


@dataclass(frozen=True)
class _Reply:
    text: str
    cut_off: bool
    chances: list[dict[str, float]]  # the likeliest tokens at each position, if the endpoint returned them


def _schema(shape: type[BaseModel]) -> dict[str, Any]:
    """Returns the JSON schema for strict mode, which wants every key required and no other keys allowed."""

    def strict(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        inner = {key: strict(item) for key, item in node.items() if key not in ("title", "default", "description")}
        for key in node.keys() & {"properties", "$defs"}:
            inner[key] = {name: strict(item) for name, item in node[key].items()}
        if "properties" in node:
            inner |= {"required": list(node["properties"]), "additionalProperties": False}
        return inner

    return dict(strict(shape.model_json_schema()))


def _text_of(content: object) -> str:
    """Returns a reply's text. Some providers, such as Mistral, send a list of parts, with the thinking in its own."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (part.get("text") if isinstance(part, dict) and part.get("type") == "text" else part for part in content)
    return "".join(text for text in texts if isinstance(text, str))


def _parse(text: str, shape: type[A]) -> A:
    """Finds and validates the JSON object. Without structured output, it may be in a code fence or among prose."""
    said = text.rpartition("</think>")[2]
    if said.lstrip().startswith("<think>"):
        raise Unusable("it has only thinking, and no answer")
    problem = "it is not a JSON object"
    for start in [match.start() for match in re.finditer(r'\{\s*["}]', said)][:5]:
        try:
            document = json.JSONDecoder().raw_decode(said, start)[0]
            json.dumps(document, ensure_ascii=False).encode()  # a lone surrogate could not be stored
            return shape.model_validate({key: item for key, item in document.items() if item is not None})
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            raise Unusable(f"'{'.'.join(map(str, first['loc']))[:60]}': {first['msg']}") from None
        except (ValueError, RecursionError):
            problem = "it is not valid JSON"
            break
    raise Unusable(problem)


class Model:
    def __init__(self, endpoint: Endpoint, most_tokens: int | None = None) -> None:
        self.endpoint, self.usage, self._most_tokens = endpoint, Usage(), most_tokens
        self._client: openai.AsyncOpenAI | None = None
        # Request options that are used until the endpoint refuses them.
        self._structured, self._sets_temperature, self._limit_key = True, True, "max_tokens"
        self._reply_tokens, self._most_reply_tokens = REPLY_TOKENS, THINKING_TOKENS

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._client:
            await self._client.close()

    def _messages(self, cleared: "Cleared[Prompt]") -> list[Any]:
        prompt = cleared.value
        if not isinstance(cleared, Cleared) or not (prompt.anonymized or self.endpoint.local):
            raise TypeError("A remote model takes only what the gate has anonymized.")
        picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{prompt.picture}"}}
        content = [{"type": "text", "text": prompt.user}, picture] if prompt.picture else prompt.user
        return [{"role": "system", "content": prompt.system}, {"role": "user", "content": content}]

    async def choose(self, cleared: "Cleared[Prompt]", one: str, other: str) -> tuple[bool, float | None]:
        """Returns whether the model answers `one` rather than `other`, and the probability if the endpoint gives it."""
        reply = await self._send(self._messages(cleared), None)
        if (one in reply.text) == (other in reply.text):
            raise ModelError(f"The model answered neither {one} nor {other}. It has to be trained for that.")
        said = ""
        for chances in filter(None, reply.chances):
            ways = {(said + token).lstrip(): chance for token, chance in chances.items()}
            ours, theirs = (
                sum(chance for text, chance in ways.items() if answer.startswith(text) and not rival.startswith(text))
                for answer, rival in ((one, other), (other, one))
            )
            if ours + theirs > 0.5:  # this is the token at which the two answers differ
                return one in reply.text, ours / (ours + theirs)
            said = max(ways, key=ways.__getitem__)
        return one in reply.text, None

    async def ask(self, cleared: "Cleared[Prompt]", shape: type[A], accept: Callable[[A], T]) -> T:
        """Returns `accept` applied to the model's answer. If that raises `Unusable`, the model is asked again."""
        asked = self._messages(cleared)
        messages = asked
        for _ in range(TRIES):
            reply = await self._send(messages, shape)
            try:
                return accept(_parse(reply.text, shape))
            except Unusable as error:
                problem = "it was cut off before its end" if reply.cut_off else str(error)
            if reply.cut_off:
                self._reply_tokens = self._most_reply_tokens
            again = f"That cannot be used: {problem}. Answer again, briefly, with one JSON object."
            said = {"role": "assistant", "content": reply.text[:1000] or "(nothing)"}
            messages = [*asked, said, {"role": "user", "content": again}]
        raise ModelError(f"The model gave no usable answer in {TRIES} tries: {problem}. A larger model may do better.")

    async def check_connection(self, seconds: float) -> None:
        """Checks that the endpoint answers, without spending tokens. It need not support listing its models."""
        import openai

        where = f"The model at {origin_of(self.endpoint.url)}"
        try:
            await self._connection().with_options(timeout=seconds).models.with_raw_response.list()
        except openai.APIConnectionError:
            raise ModelError(f"{where} cannot be reached. Start its server, or check OPENAI_BASE_URL.") from None
        except openai.APIStatusError as error:
            if error.status_code in (401, 403):
                raise ModelError(f"{where} refuses you. {REMEDIES[error.status_code]}.") from None
        except ModelError:
            raise
        except Exception as error:  # as in `_send`
            raise ModelError(f"{where} cannot be reached ({type(error).__name__}). {CHECK_PROXY}.") from None

    def _connection(self) -> "openai.AsyncOpenAI":
        import openai  # takes most of a second

        if self._client is None:
            # A prompt for a local model must not go through a proxy, or follow a redirect off this machine.
            try:
                http = openai.DefaultAsyncHttpxClient(trust_env=not self.endpoint.local, follow_redirects=False)
            except Exception as error:  # each bad setting has its own kind, and its message may hold a password
                raise ModelError(f"The model cannot be reached. {unusable_network(error)}") from None
            self._client = openai.AsyncOpenAI(
                base_url=self.endpoint.url,
                api_key=self.endpoint.key or "none",
                timeout=None,
                max_retries=0,
                http_client=http,
            )
        return self._client

    def _options(self, shape: type[BaseModel] | None) -> dict[str, Any]:
        options: dict[str, Any] = {self._limit_key: self._reply_tokens}
        options |= {"temperature": 0} if self._sets_temperature else {}
        if shape is None:
            options[self._limit_key] = CHOICE_TOKENS
            options |= {"logprobs": True, "top_logprobs": 5} if self._structured else {}
        elif self._structured:
            schema = {"name": shape.__name__, "strict": True, "schema": _schema(shape)}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options

    def _drop_option(self, status: int, complaint: str) -> bool:
        """Drops an option that the endpoint may have refused. Returns False if there is none left to drop."""
        if status not in (400, 422, 501) and not re.search("response_format|schema|grammar", complaint):
            return False
        if _LIMIT_NAMED.search(complaint) and _TOO_LARGE.search(complaint):
            if self._reply_tokens <= FEWEST_REPLY_TOKENS:
                return False
            self._reply_tokens = self._most_reply_tokens = self._reply_tokens // 2
        elif "max_completion_tokens" in complaint and self._limit_key == "max_tokens":
            self._limit_key = "max_completion_tokens"
        elif "temperature" in complaint and self._sets_temperature:
            self._sets_temperature = False
        elif self._structured and not re.search("context|too long|image", complaint):
            self._structured = False
        else:
            return False
        return True

    async def _send(self, messages: list[Any], shape: type[BaseModel] | None) -> _Reply:
        import openai

        if self._most_tokens is not None and self.usage.tokens >= self._most_tokens:
            raise ModelError(f"The budget of {self._most_tokens:,} tokens is used up. --max-tokens raises it.")
        where, waits = f"The model at {origin_of(self.endpoint.url)}", 0
        while True:
            try:
                async with asyncio.timeout(self.endpoint.seconds):
                    completion = await self._connection().chat.completions.create(
                        model=self.endpoint.model, messages=messages, **self._options(shape)
                    )
                return self._read(completion, messages)
            except TimeoutError:
                late = f"{where} did not answer in {self.endpoint.seconds:g} seconds"
                raise ModelError(f"{late}. TRODDEN_MODEL_SECONDS gives it longer.") from None
            except openai.APIStatusError as error:
                status, complaint = error.status_code, self._complaint(error)
                if self._drop_option(status, complaint):
                    continue
                named = error.response.headers.get("retry-after", "")[:9]
                pause = float(named) if re.fullmatch(r"\d+(\.\d+)?", named) else PAUSE_SECONDS * 2**waits
                if (status == 429 or status >= 500) and (waits := waits + 1) < TRIES and pause <= LONGEST_PAUSE:
                    await asyncio.sleep(pause)
                    continue
                shorter = "TRODDEN_MODEL_PAGE shortens prompts" if "context" in complaint else "Check the endpoint"
                remedy = REMEDIES.get(status, "Try again later" if status >= 500 else shorter)
                raise ModelError(f"{where} answered HTTP {status} ({complaint[:200]}). {remedy}.") from None
            except openai.APIConnectionError:
                raise ModelError(f"{where} cannot be reached. Check OPENAI_BASE_URL, and that it runs.") from None
            except (openai.OpenAIError, ValueError, TypeError, AttributeError, LookupError, RecursionError):
                raise ModelError(f"{where} does not answer in OpenAI's protocol. Check OPENAI_BASE_URL.") from None
            except ModelError:
                raise
            except Exception as error:  # the HTTP library does not wrap all that a SOCKS proxy can cause
                raise ModelError(f"{where} cannot be reached ({type(error).__name__}). {CHECK_PROXY}.") from None

    def _complaint(self, error: "openai.APIStatusError") -> str:
        body = error.body
        text = " ".join(str(body.get("message", body) if isinstance(body, dict) else body or "no reason").split())
        return text.replace(self.endpoint.key, "…") if len(self.endpoint.key) > 7 else text

    def _read(self, completion: Any, messages: list[Any]) -> _Reply:
        choice, counted = completion.choices[0], completion.usage
        text = _text_of(choice.message.content)
        sent, received = (getattr(counted, key, None) for key in ("prompt_tokens", "completion_tokens"))
        if not (isinstance(sent, int) and isinstance(received, int) and sent > 0 and received >= 0):
            parts = (one["content"] for one in messages)
            said = sum(len(part if isinstance(part, str) else part[0]["text"]) for part in parts)
            sent, received, self.usage.estimated = said // CHARACTERS_PER_TOKEN, len(text) // CHARACTERS_PER_TOKEN, True
        self.usage.calls += 1
        self.usage.sent += sent
        self.usage.received += received
        if choice.message.refusal or choice.finish_reason == "content_filter":
            why = " ".join(str(choice.message.refusal or "its content filter stopped it").split())[:200]
            raise ModelError(f"The model refused: {why.rstrip('.')}. Reword the goal, or use another model.")
        places = (choice.logprobs and choice.logprobs.content) or ()
        chances = [{one.token: math.exp(min(one.logprob, 0)) for one in place.top_logprobs} for place in places]
        return _Reply(text[:LONGEST_REPLY], choice.finish_reason == "length", chances)
