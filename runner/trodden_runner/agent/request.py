"""Checks what a person asked for, before a browser opens, and makes a teaching of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from trodden_runner.agent.context import Options
from trodden_runner.agent.goal import read_goal
from trodden_runner.browser.recording.video import check_path
from trodden_runner.runs.values import check_new_names, from_environment
from trodden_runner.teach.builder.naming import sounds_secret
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.format.taskfile import check_name
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.teachings import Teaching


@dataclass(frozen=True)
class Asked:
    url: str | None = None
    goal: str | None = None
    name: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()  # names
    origins: Sequence[str] = ()
    profile: str | None = None


def begin(
    home: Home, asked: Asked, paused: Teaching | None, options: Options, exposed: Callable[[str], None] = lambda _: None
) -> tuple[Teaching, dict[str, str]]:
    """Also returns the secrets that are at hand. `exposed` is told of each that was given in the open."""
    if paused and (asked.url or asked.goal):
        raise BadInput("A paused teaching has its address and its goal. Leave them out, or leave out --resume.")
    check_new_names({**dict.fromkeys(asked.secrets, ""), **asked.params})
    declared = [*asked.secrets, *(paused.secrets if paused else ())]
    secrets = {name: value for name, value in asked.params.items() if name in declared or sounds_secret(name)}
    named = {name: value for name, value in asked.params.items() if name not in secrets}
    given = list(secrets)
    secrets |= {name: value for name in declared if name not in secrets and (value := from_environment(name))}
    teaching = paused
    if teaching is None:
        if not asked.url:
            raise BadInput('Give the address to start on: `trodden record URL --goal "..."`.')
        at_hand = {"password": value} if (value := from_environment("password")) and value in (asked.goal or "") else {}
        goal, spelled = read_goal(asked.goal or "", at_hand | secrets, (*named, *declared))
        teaching, secrets, given = (
            Teaching(goal, web_address(asked.url)),
            at_hand | secrets | spelled,
            [*given, *spelled],
        )
    for name in given:
        exposed(name)
    teaching.name, teaching.profile = asked.name or teaching.name, asked.profile or teaching.profile
    teaching.named |= named
    teaching.secrets = list(dict.fromkeys((*declared, *secrets)))
    teaching.origins += [origin_of(web_address(text)) for text in asked.origins]
    if teaching.name:
        check_name(teaching.name)
    if teaching.profile:
        home.profiles.get(teaching.profile)
    if options.video:
        check_path(options.video)
    return teaching, secrets
