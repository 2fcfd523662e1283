"""Teaches a task from an imported file, by running its script once on the live site."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from trodden_anonymizer.redactor import Redactor
from trodden_runner.browser.access import HttpLogIn
from trodden_runner.browser.chromium import Chromium
from trodden_runner.importers import script as operations
from trodden_runner.importers.script import Instruction, Script
from trodden_runner.ports import Draft, Events, Person
from trodden_runner.runs.values import check_names, from_environment, variable_for
from trodden_runner.sites import access_to
from trodden_runner.teach.builder.build import build
from trodden_runner.teach.builder.demonstration import Demonstration
from trodden_runner.teach.builder.naming import sounds_secret
from trodden_runner.teach.builder.refusals import refusal_of
from trodden_runner.teach.commit_gate import CommitGate
from trodden_runner.teach.script_run import ScriptFailed, ScriptRun
from trodden_runner.teach.signing_in import LOGGED_OUT, TeachingProfile
from trodden_taskgraph.editing import edits, parameters
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import local_part, origin_of, web_address
from trodden_taskgraph.format.taskfile import TaskFile
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.text import fresh, template

SHORTEST_FRESH = 6


def adopt(file: TaskFile, named: Mapping[str, str], site: str | None) -> Draft:
    """Makes a draft of a task file without running it. The `named` values become its defaults."""
    check_names(file.name, file.version, named)
    origins = file.version.site | ({"main": origin_of(web_address(site))} if site else {})
    kinds = {one.name: one.kind for one in file.version.parameters}
    # A task file must not be able to choose which of the user's files is uploaded.
    values = {name: value for name, value in file.values.items() if kinds[name] != "file"} | dict(named)
    return Draft.of(file.version.replace(site=origins), values)


def _opened_urls(script: Script, values: Mapping[str, str]) -> list[str]:
    steps = (one.operation for one in script.instructions)
    return [template.render(one.url, values) for one in steps if isinstance(one, operations.Goto)]


def warning(script: Script, values: Mapping[str, str], gate: CommitGate | None = None) -> str:
    sites = ", ".join(dict.fromkeys(map(origin_of, _opened_urls(script, values))))
    return f"Teaching carries out {len(script.instructions)} steps on {sites} for real, {promise_of(gate)}. Go on?"


def promise_of(gate: CommitGate | None) -> str:
    if gate is None:
        return "whatever they send"
    return "and asks before each commit" if gate.person else "up to the first commit, which it holds back"


async def script_values(script: Script, named: Mapping[str, str], person: Person) -> dict[str, str]:
    values, missing = {name: fresh.made(pattern) for name, pattern in script.fresh.items()} | dict(named), []
    for name, default in script.inputs.items():
        if name in script.fresh:
            continue
        secret = name in script.secrets or sounds_secret(name)
        offered = (named.get(name), from_environment(name) if secret else None, default)
        value = next((one for one in offered if one is not None), None)
        if value is None:
            value = await person.supply(Parameter(name=name, kind="secret" if secret else "text"))
        if value is not None:
            values[name] = value
        else:
            remedy = f"set {variable_for(name)}" if secret else f"give it with --param {name}=VALUE"
            missing.append(f"{name}: {remedy}")
    if missing:
        raise BadInput("\n  ".join(["The script needs a value for:", *missing]))
    return values


def anchored(script: Script, values: Mapping[str, str], site: str | None, folder: Path) -> Script:
    """Returns the script with absolute URLs and upload paths. Raises `BadInput` if a file to upload is missing."""
    gotos = _opened_urls(script, values)
    home = next(filter(None, map(origin_of, gotos)), "")
    base = web_address(site) if site else home
    instructions = list(script.instructions)
    if not isinstance(instructions[0].operation, operations.Goto | operations.Wait) or not gotos:
        if not site:
            raise BadInput(
                f"{instructions[0].where} acts before any page is open. Give the page to start on with --site URL."
            )
        instructions.insert(0, Instruction("the start", operations.Goto(template.escape(base))))

    def anchor(instruction: Instruction) -> Instruction:
        operation = instruction.operation
        if isinstance(operation, operations.SetFiles):
            paths = tuple(_upload(instruction, path, values, folder) for path in operation.paths)
            return replace(instruction, operation=operations.SetFiles(paths))
        if not isinstance(operation, operations.Goto):
            return instruction
        url = template.render(operation.url, values)
        if origin_of(url):
            url = origin_of(base) + local_part(url) if origin_of(url) == home else url
        elif re.match(r"[a-z][a-z0-9+.-]*:", url, re.I):
            raise BadInput(
                f"{instruction.where} opens something that is not an http or https address. Serve the page over HTTP."
            )
        elif not base:
            raise BadInput(f"{instruction.where} opens a path without a site. Give the site with --site URL.")
        else:
            url = f"{origin_of(base)}/{url.lstrip('/')}"
        return replace(instruction, operation=operations.Goto(template.escape(web_address(url))))

    return replace(script, instructions=tuple(map(anchor, instructions)))


def _upload(instruction: Instruction, source: str, values: Mapping[str, str], folder: Path) -> str:
    path = Path(template.render(source, values)).expanduser()
    for place in (path, folder / path):
        if place.is_file():
            return source if template.sole_name(source) and place is path else template.escape(str(place.absolute()))
    raise BadInput(f"{instruction.where} uploads {path}, which is neither here nor beside the script. Put it there.")


async def run_script(
    chromium: Chromium,
    script: Script,
    values: Mapping[str, str],
    events: Events,
    start: TeachingProfile = LOGGED_OUT,
    gate: CommitGate | None = None,
) -> Draft:
    """Without a gate, it sends whatever the script does."""
    redactor = Redactor()
    secrets = {name for name in values if name in script.secrets or sounds_secret(name)}
    for name in secrets:
        redactor.add(name, values[name])
    urls, log_in = _opened_urls(script, values), None
    if script.credentials:
        name, password = (template.render(one, values) for one in vars(script.credentials).values())
        log_in = HttpLogIn(origin_of(urls[0]), name, password)
        redactor.add("password", password)
    async with start.window(chromium, script.viewport or (1280, 720), access_to(urls, log_in), gate=gate) as window:
        demonstration = await ScriptRun(script, window, values, redactor, events, gate).run()
    next(one for one in demonstration.actions if one.url).log_in = log_in
    if not demonstration.held and (refusal := _refusal(demonstration, values)):
        message = f"The script ran, but {refusal}. A task is taught from a run that works, so nothing was stored."
        raise ScriptFailed(redactor.scrub(message))
    draft = _with_own_defaults(build(demonstration, values, secrets), script)
    return start.note_log_ins(with_fresh(draft, script.fresh))


def _with_own_defaults(draft: Draft, script: Script) -> Draft:
    """A default that the script gives to one of its inputs stays its default."""
    own = [name for name, value in draft.defaults.items() if script.inputs.get(name) == value]
    return replace(draft, version=parameters.set_uses_taught(draft.version, own, True))


async def prepared(
    script: Script, named: Mapping[str, str], patterns: Mapping[str, str], site: str | None, file: Path, person: Person
) -> tuple[Script, dict[str, str]]:
    """Returns the script in the form in which it will run, and the values of its inputs."""
    script = _with_fresh_references(script, named, patterns)
    values = await script_values(script, {name: one for name, one in named.items() if name not in patterns}, person)
    return anchored(script, values, site, file.parent), values


def _with_fresh_references(script: Script, named: Mapping[str, str], patterns: Mapping[str, str]) -> Script:
    """Replaces each literal that is to be fresh with a reference, since the recorded value may be taken by now."""
    instructions = script.instructions
    for name in patterns.keys() & named.keys() - script.inputs.keys():
        if len(named[name]) < SHORTEST_FRESH:
            raise BadInput(f"The value of '{name}' is too short to be told from the rest. Use `trodden edit --fresh`.")
        mark = partial(template.mark, pattern=re.compile(re.escape(named[name])), name=name)
        instructions = tuple(operations.map_templates(one, mark) for one in instructions)
    known = {name: one for name, one in patterns.items() if name in {*named, *script.inputs, *script.fresh}}
    return replace(script, instructions=instructions, fresh=script.fresh | known)


def with_fresh(draft: Draft, patterns: Mapping[str, str]) -> Draft:
    """Makes these parameters fresh, so that each run generates a new value. Unknown names are ignored."""
    version = draft.version
    for name in patterns.keys() & {one.name for one in version.parameters}:
        version = edits.set_fresh(version, name, patterns[name])
    return replace(draft, version=version, defaults={k: v for k, v in draft.defaults.items() if k not in patterns})


def _refusal(demonstration: Demonstration, values: Mapping[str, str]) -> str | None:
    """Describes how the site refused the last action's writes. A later step or assertion means it was expected."""
    last = demonstration.actions[-1] if demonstration.actions else None
    return refusal_of(demonstration, last, values.values()) if last and last.capture and last.writes else None
