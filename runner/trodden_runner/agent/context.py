"""The options and state that the parts of the agent share during one teaching."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from trodden_anonymizer.redactor import Redactor
from trodden_runner.agent.approved_steps import ApprovedSteps
from trodden_runner.agent.goal import quoted, spelled_secrets
from trodden_runner.browser.exchange import Exchange
from trodden_runner.keys import keys_of
from trodden_runner.llm.asking import Asker
from trodden_runner.llm.client import Model
from trodden_runner.ports import Ask, Draft, Events, Person
from trodden_runner.predictor.monitor import RiskMonitor
from trodden_runner.replay.journal import JournalWriter
from trodden_runner.runs.values import from_environment
from trodden_runner.teach.builder.demonstration import RecordedAction
from trodden_taskgraph.format.site import origin_of
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.store.history.commits import Commit, CommitResult, Sender
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.teachings import Teaching
from trodden_taskgraph.text import template
from trodden_taskgraph.values.typed import check_value

MOST_STEPS = 40
MOST_TOKENS = 300_000


@dataclass(frozen=True)
class Options:
    person: Person
    events: Events = lambda _: None
    trusting: bool = False  # the person has approved in advance every step that is not a commit
    visible: bool = False  # the person can see and use the window
    screenshots: bool = False
    workflows: bool = True
    recall: bool = True
    most_steps: int = MOST_STEPS
    most_tokens: int = MOST_TOKENS
    video: Path | None = None
    ask: Ask | None = None  # None means "never" if trusting, and "always" otherwise


class AgentContext:
    def __init__(
        self, home: Home, teaching: Teaching, secrets: Mapping[str, str], model: Model, options: Options
    ) -> None:
        self.home, self.teaching, self.options, self.person = home, teaching, options, options.person
        self.origin = origin_of(teaching.url)
        ask = options.ask or ("never" if options.trusting else "always")
        self.run_id = uuid4().hex
        self.monitor = RiskMonitor(home, ask, self.run_id, self.origin)
        self._pending: list[int] = []  # the journal entries of the step that is under way
        self.under_way: RecordedAction | None = None  # that step
        self.redactor, self.secrets = Redactor(), dict[str, str]()
        for name, value in secrets.items():
            self.keep_secret(name, value)
        if password := from_environment("password"):  # the person may write it in a hint before any step needs it
            self.redactor.add("password", password)
        self.asker = Asker(model, self.redactor, home.privacy_rules)
        self.asker.anonymizer.learn(teaching.named | teaching.values)
        for text in quoted(teaching.goal):
            self.asker.anonymizer.learn({"value": text})
        self.goal = template.render(teaching.goal, teaching.named)  # holds the real values, so it stays on this machine
        self.approved = ApprovedSteps(self.goal, teaching.named, self.secrets)

    @property
    def journal(self) -> JournalWriter:
        teaching = self.teaching
        sender = Sender(self.run_id, teaching.chain, teaching=f"teaching-{teaching.id}", teaching_id=teaching.id)
        return JournalWriter(self.home.journal, sender)

    def keep_secret(self, name: str, value: str) -> None:
        self.secrets[name] = value
        self.redactor.add(name, value)
        self.teaching.secrets += [name] * (name not in self.teaching.secrets)

    def mask_hint(self, hint: str) -> str:
        """Returns the hint with its secrets masked, and remembers any new secret that it spells out."""
        for name, value in spelled_secrets(hint, self.secrets, self.teaching.named).items():
            self.keep_secret(name, value)
        return self.redactor.scrub(hint, lambda name: f"({name})")

    async def secret(self, parameter: Parameter, origin: str, stored: bool = False) -> str | None:
        """Finds or asks for a secret. A page picks its own labels, so a label alone never unlocks a stored secret."""
        name = parameter.name
        value = self.secrets.get(name)
        if value is None and (stored or name in (*self.teaching.secrets, "password")):
            keys = keys_of(self.home.path, self.teaching.profile)
            value = from_environment(name) or await asyncio.to_thread(keys.get, f"{name}@{origin}")
        if value := value or await self.person.supply(parameter):
            check_value(name, value)
            self.keep_secret(name, value)
        return value

    def note(self, **turn: object) -> None:
        """Adds an entry to the teaching's log, with secrets masked."""

        def scrubbed(item: object) -> object:
            if isinstance(item, Mapping):
                return {key: scrubbed(one) for key, one in item.items()}
            if isinstance(item, list | tuple):
                return list(map(scrubbed, item))
            return self.redactor.scrub(item) if isinstance(item, str) else item

        self.home.teachings.log(self.teaching, {key: scrubbed(item) for key, item in turn.items()})

    def note_pending_commit(self, what: str) -> None:
        """Stores that a commit is about to be sent. An empty `what` clears that, when nothing was sent after all."""
        if what:
            self._pending.append(self.journal.add(Commit(0, self.redactor.scrub(what))))
        elif self._pending:
            self.journal.withdraw(self._pending.pop())

    def end_pending_commits(self, result: CommitResult) -> None:
        while self._pending:
            self.journal.set_result(self._pending.pop(), result)

    def note_leaving(self, request: Exchange) -> None:
        """Stores the step whose commit is about to leave, so that a restart before its reply does not lose it."""
        if self.under_way and self._pending:
            recorded, self.under_way = self.under_way, None
            draft = self.approved.draft_with(recorded, request)
            self.teaching.pending = {"version": draft.version.data(), "values": self._without_secrets(draft)}
            self.home.teachings.save(self.teaching)

    def _without_secrets(self, draft: Draft) -> dict[str, str]:
        hidden = {one.name for one in draft.version.secrets}
        for name in hidden & draft.values.keys():
            self.keep_secret(name, draft.values[name])
        return {name: value for name, value in draft.values.items() if name not in hidden}

    def checkpoint(self, url: str = "") -> None:
        """Stores the steps so far, so that the teaching can resume. `url` is the page that the last step led to."""
        draft, teaching = self.approved.draft(ended=False), self.teaching
        teaching.version, teaching.values = draft.version.data(), self._without_secrets(draft)
        teaching.guessed, teaching.pending = sorted(draft.guessed), None
        if url and draft.version.body[-1].step.effect == "commit":
            teaching.after_commit = url * (not self.redactor.found_in(url))
        self.asker.anonymizer.learn(teaching.values)
        self.home.teachings.save(teaching)
        self.end_pending_commits("accepted")
