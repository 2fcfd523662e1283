"""Validates a request to teach, before a browser opens, and creates or resumes its `Teaching`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from trodden_runner.agent.context import Options
from trodden_runner.agent.goal import read_goal
from trodden_runner.browser.recording.video import check_path
from trodden_runner.overwriting import has_content
from trodden_runner.runs.values import check_new_names, from_environment
from trodden_runner.teach.builder.naming import sounds_secret
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.format.taskfile import check_name
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.teachings import Teaching


@dataclass(frozen=True)
class TeachingRequest:
    url: str | None = None
    goal: str | None = None
    name: str | None = None
    params: Mapping[str, str] = field(default_factory=dict)
    secrets: Sequence[str] = ()  # names
    origins: Sequence[str] = ()
    profile: str | None = None


def begin(
    home: Home,
    request: TeachingRequest,
    paused: Teaching | None,
    options: Options,
    exposed: Callable[[str], None] = lambda _: None,
) -> tuple[Teaching, dict[str, str]]:
    """Returns the teaching and its known secrets. `exposed` is called for each secret that was given as plain text."""
    if paused and (request.url or request.goal):
        raise BadInput("A paused teaching has its address and its goal. Leave them out, or leave out --resume.")
    check_new_names({**dict.fromkeys(request.secrets, ""), **request.params})
    declared = [*request.secrets, *(paused.secrets if paused else ())]
    secrets = {name: value for name, value in request.params.items() if name in declared or sounds_secret(name)}
    named = {name: value for name, value in request.params.items() if name not in secrets}
    given = list(secrets)
    secrets |= {name: value for name in declared if name not in secrets and (value := from_environment(name))}
    teaching = paused
    if teaching is None:
        if not request.url:
            raise BadInput('Give the address to start on: `trodden record URL --goal "..."`.')
        password = from_environment("password")
        from_env = {"password": password} if password and password in (request.goal or "") else {}
        goal, spelled = read_goal(request.goal or "", from_env | secrets, (*named, *declared))
        teaching, secrets = Teaching(goal, web_address(request.url)), from_env | secrets | spelled
        given += spelled
    for name in given:
        exposed(name)
    teaching.name, teaching.profile = request.name or teaching.name, request.profile or teaching.profile
    teaching.named |= named
    teaching.secrets = list(dict.fromkeys((*declared, *secrets)))
    teaching.origins += [origin_of(web_address(text)) for text in request.origins]
    if teaching.name:
        check_name(teaching.name)
    if teaching.profile:
        home.profiles.get(teaching.profile)
    if options.video:
        check_path(options.video)
        if has_content(options.video):
            raise BadInput(f"{options.video} exists. Give --video another name, or move that file away.")
    return teaching, secrets
