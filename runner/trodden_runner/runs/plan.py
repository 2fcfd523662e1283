"""A run's one preparation stage: it turns a request into a validated plan, before the site is opened."""

import asyncio
import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from trodden_runner import overwriting
from trodden_runner.keys import Keys, keys_of
from trodden_runner.replay.calling import called_tasks, with_called
from trodden_runner.replay.downloads import check_template
from trodden_runner.result import Failure, Result
from trodden_runner.runs import values
from trodden_runner.runs.earlier import Start, check_earlier_runs
from trodden_runner.runs.profile import RunProfile
from trodden_runner.runs.request import Request
from trodden_taskgraph.contract.held import how_to_confirm, is_unconfirmed
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.taskfile import short_name
from trodden_taskgraph.format.version import Parameter
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.sharing import open_sites
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.tasks import Task


@dataclass(frozen=True)
class Setup:
    """The part of a plan that needs no values. A batch and a schedule check it before they accept the work."""

    request: Request
    task: Task
    site: Site
    profile: RunProfile


@dataclass(frozen=True)
class Plan(Setup):
    values: Mapping[str, str]  # parameters and secrets
    start: Start


def set_up(home: Home, request: Request, attached: bool = False) -> Setup:
    """Raises `BadInput` if the request cannot work. `attached` says that the run is in the user's own Chrome."""
    if request.video:
        from trodden_runner.browser.recording.video import check_path

        check_path(request.video)
        if not request.overwrite:
            overwriting.check(home, request.name, request.video, "--video")
    task = home.tasks.get(request.name)
    moved = {slot: request.moved[origin] for slot, origin in task.version.site.items() if origin in request.moved}
    site = Site.bind(task.version.site, moved | dict(request.sites))
    if left_open := [name for origin in site.origins.values() if (name := open_sites.name_of(origin))]:
        raise BadInput(
            f"The owner of '{task.name}' has left its site's address for you to give. "
            f"Pull it again with --site {left_open[0]}=URL."
        )
    tasks = [task, *called_tasks(home.tasks, task)]
    _check_save_as(request, tasks)
    name = home.logins.profile_of(task.id) if request.profile is None else request.profile
    # The user's own Chrome has its own sessions, and none of them belongs in a profile.
    profile = RunProfile(home, task, site, home.profiles.get(name) if name and not attached else None, attached)
    return Setup(
        replace(request, withheld=request.withheld | values.secrets_of_several_sites(tasks)), task, site, profile
    )


async def prepare(home: Home, request: Request, attached: bool) -> Plan | Result:
    """A result in place of the plan, if the run must not start without a person."""
    setup = set_up(home, request, attached)
    request, task, site, profile = setup.request, setup.task, setup.site, setup.profile
    if not (request.person.present or request.dry_run) and (failure := _unconfirmed_commit(home, task)):
        return Result("needs-person", task.name, task.number, error=failure)
    if not (request.person.present or request.dry_run or request.check):
        _check_calls(home, task)
    optional = {one.name for one in task.version.parameters} if request.check else profile.optional
    given = await gather_values(home, setup, optional)
    profile.check_user(given)
    if not task.consented:
        message = f"'{task.name}' has steps that you have not approved. Review them with `trodden edit {task.name}`."
        return Result("needs-person", task.name, task.number, error=Failure("left-to-person", message))
    start = await check_earlier_runs(home, request, task, site, _job_key(setup, given))
    if isinstance(start, Failure):
        return Result("needs-person", task.name, task.number, error=start)
    return Plan(request, task, site, profile, given, start)


def _unconfirmed_commit(home: Home, task: Task) -> Failure | None:
    """A run that is sure to stop at such a commit does not start, or it would leave its earlier commits made."""
    for number, node in enumerate(task.version.body, 1):
        if node.within or node.step.optional:
            continue
        if is_unconfirmed(node):
            found = f"step {number} of '{task.name}' was taught without being sent, and nobody is here to confirm it"
            return Failure("left-to-person", f"Nothing was sent: {found}. {how_to_confirm(task.name)}", number)
        action = node.step.action
        if action.do == "call" and (failure := _unconfirmed_commit(home, home.tasks.get(action.task))):
            return replace(failure, step=number)
    return None


def _check_calls(home: Home, task: Task) -> None:
    """A call that lacks a value would fail only after the commits before it had been made."""
    for caller in (task, *called_tasks(home.tasks, task)):
        for number, node in enumerate(caller.version.body, 1):
            if (action := node.step.action).do != "call":
                continue
            called = home.tasks.get(action.task)
            of_log_in = {name for one in log_ins(called.version) for name in one.own_values}
            fresh = {one.name for one in called.version.parameters if one.fresh}
            provided = called.run_defaults | {name: one for name, one in action.values.items() if "{" not in one}
            needed = called.version.named & called.defaults.keys() - values.unused_parameters(called.version, provided)
            if missing := needed - {*provided, *action.values, *of_log_in, *fresh}:
                raise BadInput(
                    f"Step {number} of '{caller.name}' calls '{called.name}' without a value for '{min(missing)}'. "
                    f"Add the call again with one, or run `trodden edit {called.name} --default {min(missing)}=VALUE`."
                )


async def gather_values(home: Home, setup: Setup, optional: Collection[str]) -> dict[str, str]:
    for secret in setup.task.version.secrets:
        if secret.name in setup.request.params:
            setup.request.exposed(secret.name)
    keys = keys_of(home.path, setup.profile.name)
    secrets = (one for one in setup.task.version.secrets if one.name not in setup.request.params)
    doubtful = [one.name for one in secrets if await _variable_may_be_for_another_site(home, setup, one, keys)]
    request = replace(setup.request, withheld=setup.request.withheld.union(doubtful))
    return await values.gather(setup.task, request, setup.site, keys, optional)


async def _variable_may_be_for_another_site(home: Home, setup: Setup, secret: Parameter, keys: Keys) -> bool:
    """If so, it reaches neither a stranger's site, nor a site that has a stored secret of its own."""
    if not values.from_environment(secret.name):
        return False
    sites, here = home.tasks.sites_with_secret(secret.name), setup.task.version.site["main"]
    if set(sites.values()) <= {here}:
        return False
    is_own = setup.request.sites or any(site == here and short_name(name) == name for name, site in sites.items())
    return not is_own or bool(await asyncio.to_thread(keys.get, values.keyring_account(secret, setup.site)))


def withheld_among(home: Home, names: Collection[str]) -> frozenset[str]:
    """The secrets that the environment must not supply to these tasks, or to those that they call."""
    return values.secrets_of_several_sites(with_called(home.tasks, names))


def _check_save_as(request: Request, tasks: list[Task]) -> None:
    names = set(request.labels)
    for version in (one.version for one in tasks):
        names |= {one.name for one in version.parameters if one.kind != "secret"}
        names |= {*version.outputs, *(name for node in version.body for name in node.taken)}
    if any(node.step.download for one in tasks for node in one.version.body):
        check_template(request.save_as, names)


def _job_key(setup: Setup, given: Mapping[str, str]) -> str:
    """Secrets are left out, and so are values that are made afresh, which would make every run a new job."""
    left_out = {
        one.name
        for one in setup.task.version.parameters
        if one.kind == "secret" or (one.fresh and one.name not in setup.request.params)
    }
    plain = {name: value for name, value in given.items() if name not in left_out}
    return hashlib.sha256(json.dumps([setup.site.origins, plain], sort_keys=True).encode()).hexdigest()[:32]
