"""Goes through a draft with a person: steps, parameters, commits, and the sign of success."""

from typing import cast

from trodden.cli.console.keyboard import choose, read_line
from trodden.cli.console.output import one_line, parameter_lines, say, summary
from trodden_runner.ports import Draft
from trodden_taskgraph.contract.describe import describe_contract, describe_success
from trodden_taskgraph.editing import edits, parameters
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.describe import describe_marked, describe_node
from trodden_taskgraph.format.step import Effect
from trodden_taskgraph.format.version import names_needed, outputs_of

EFFECTS = {"c": "commit", "s": "session", "i": "input", "r": "read"}


class Review:
    def __init__(self, draft: Draft) -> None:
        self._version, self._defaults = draft.version, dict(draft.defaults)
        self._approved, self._chosen = draft.approved, set(draft.chosen)

    @property
    def _usable(self) -> dict[str, str]:
        return self._version.usable_defaults(self._defaults, self._chosen)

    async def run(self) -> Draft | None:
        while True:
            if not self._approved:
                await self._steps()
            self._approved = False
            await self._parameters()
            await self._commits()
            await self._success()
            say("\n" + "\n".join(summary(self._version, self._usable)) + "\n")
            answer = await choose("Save this task?", {"y": "save", "r": "review it again", "q": "discard it"}, "y")
            if answer != "r":
                return Draft(self._version, self._defaults) if answer == "y" else None

    async def _steps(self) -> None:
        say("\nSteps", bold=True)
        number = 1
        while number <= len(self._version.body):
            node = self._version.body[number - 1]
            say(f"{number:>3}. {describe_node(node)}", "yellow" if node.step.effect == "commit" else None)
            for line in describe_contract(node):
                say(one_line(f"       {line}"))
            answer = await choose("    ", {"y": "approve", "e": "edit", "d": "drop", "a": "approve the rest"}, "y")
            try:
                match answer:
                    case "a":
                        return
                    case "d":
                        self._version = edits.drop(self._version, number)
                    case "e":
                        await self._edit(number)
                    case _:
                        number += 1
            except BadInput as error:
                say(str(error), "red")

    async def _edit(self, number: int) -> None:
        node = self._version.body[number - 1]
        step = node.step
        keys = {
            "e": "change its effect",
            "o": "make it required" if step.optional else "make it optional",
            "m": "let Trodden do it" if step.by_person else "leave it to me",
            "v": "change its parameter",
            "b": "back",
        }
        names = [one.name for one in self._version.parameters if one.name in names_needed(node)]
        names += outputs_of(step)
        match await choose("    ", {key: what for key, what in keys.items() if names or key != "v"}, "b"):
            case "e":
                say("     A commit changes something in the world. A session step is safe to repeat, like a log-in.")
                effect = EFFECTS[await choose("    ", EFFECTS)]
                self._version = edits.set_effect(self._version, number, cast(Effect, effect))
            case "o":
                self._version = edits.set_optional(self._version, number, not step.optional)
            case "m":
                self._version = edits.leave_to_person(self._version, number, not step.by_person)
            case "v":
                await self._parameter(names[0])

    async def _parameter(self, name: str) -> None:
        new = (await read_line(f"     Name [{name}]: ")).strip() or name
        self._version = edits.rename(self._version, name, new)
        if name not in self._defaults:
            return
        self._defaults[new] = self._defaults.pop(name)
        if await choose("     Is it a secret?", {"n": "no", "y": "yes"}, "n") == "y":
            self._version = edits.make_secret(self._version, new)
            del self._defaults[new]
            return
        if name in self._chosen:
            self._chosen.add(new)
        elif new != name:
            self._version = parameters.set_uses_taught(self._version, [new], False)
        now = self._usable.get(new, "none, so each run needs a value")
        if default := await read_line(f"     Default [{now}]: "):
            self._version, self._defaults[new] = parameters.set_uses_taught(self._version, [new], True), default

    async def _parameters(self) -> None:
        while self._version.parameters:
            say("\nParameters", bold=True)
            say("\n".join(parameter_lines(self._version, self._usable)))
            if not (name := (await read_line("Enter to confirm, or the name of one to change: ")).strip()):
                return
            try:
                edits.rename(self._version, name, name)
                await self._parameter(name)
            except BadInput as error:
                say(str(error), "red")

    async def _commits(self) -> None:
        while True:
            say("\nSteps that change something in the world", bold=True)
            commits = [(n, node.step) for n, node in enumerate(self._version.body, 1) if node.step.effect == "commit"]
            say("\n".join(f"{n:>3}. {describe_marked(step)}" for n, step in commits) or "  none")
            answer = (await read_line("Enter to confirm, or the number of a step to add or remove: ")).strip()
            if not answer:
                return
            try:
                if not answer.isdecimal():
                    raise BadInput("Give a step's number.")
                effect: Effect = "session" if int(answer) in dict(commits) else "commit"
                self._version = edits.set_effect(self._version, int(answer), effect)
            except BadInput as error:
                say(str(error), "red")

    async def _success(self) -> None:
        say("\nSign of success", bold=True)
        say(f"  {describe_success(self._version)}")
        while words := (await read_line("Enter to confirm, or the words that the page must show: ")).strip():
            try:
                self._version = edits.set_success(self._version, words)
                return
            except BadInput as error:
                say(str(error), "red")
