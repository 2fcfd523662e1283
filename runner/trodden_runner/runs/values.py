"""Gathers the values of a run: given, from the environment or keyring, taught, or asked for."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Set
from datetime import date
from difflib import get_close_matches
from pathlib import Path

from trodden_runner.keys import Keys
from trodden_runner.runs.request import Request
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.format.blocks import Block, If
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.site import Site
from trodden_taskgraph.format.version import Parameter, Version, names_needed
from trodden_taskgraph.store.library.tasks import Task
from trodden_taskgraph.text import fresh, template
from trodden_taskgraph.values import conditions, typed
from trodden_taskgraph.values.typed import check_value


def variable_for(secret: str) -> str:
    return f"TRODDEN_SECRET_{secret.upper()}"


def from_environment(secret: str) -> str | None:
    return os.environ.get(variable_for(secret)) or None


def secrets_of_several_sites(tasks: Iterable[Task]) -> frozenset[str]:
    """The names of the secrets that these tasks use on different sites.

    A variable such as TRODDEN_SECRET_PASSWORD names no site, so one site's password would be typed into all.
    """
    sites = defaultdict[str, set[frozenset[str]]](set)
    for version in (task.version for task in tasks):
        for secret in version.secrets:
            sites[secret.name].add(frozenset(version.site[slot] for slot in secret.slots))
    return frozenset(name for name in sites if len(sites[name]) > 1)


def keyring_account(secret: Parameter, site: Site) -> str:
    """The secret's key in the keyring. It names the origin, so that another --site never gets this one's secret."""
    return f"{secret.name}@{site.origins[secret.slots[0] if secret.slots else 'main']}"


def available_secrets(version: Version, keys: Keys) -> dict[str, str]:
    """Those of a task's secrets that can be had without asking."""
    site = Site(dict(version.site))
    found = {one.name: from_environment(one.name) or keys.get(keyring_account(one, site)) for one in version.secrets}
    return {name: value for name, value in found.items() if value}


def _remedy(task: Task, parameter: Parameter, site: Site, withheld: Set[str]) -> str:
    name = parameter.name
    if parameter.kind == "secret":
        moved = f" --site {site.origins['main']}" * (site.origins["main"] != task.version.site["main"])
        other = "{} is not used among several sites, so" if name in withheld else "set {}, or"
        return f"{name}: {other.format(variable_for(name))} run `trodden secret set {task.name} {name}{moved}`"
    why = " (a taught date is never reused)" if parameter.kind == "date" else ""
    uses = (f'; it is for "{describe_step(node.step)}"' for node in task.version.body if name in names_needed(node))
    why += next(uses, "")
    value = f"{name}={'PATH' if parameter.kind == 'file' else 'VALUE'}"
    if name in task.defaults and parameter.kind != "date":
        why += f". To use one value in every run: `trodden edit {task.name} --default {value}`"
    return f"{name}: give it with --param {value}{why}"


def check_new_names(named: Mapping[str, str]) -> None:
    for name, value in named.items():
        if not re.fullmatch(template.NAME, name):
            raise BadInput(
                f"'{name}' cannot name a parameter. "
                f"Use lower-case letters, digits and '_', such as '{template.slug(name)}'."
            )
        check_value(name, value)


def check_names(task: str, version: Version, given: Mapping[str, str]) -> None:
    known = [parameter.name for parameter in version.parameters]
    for name in given:
        if name not in known:
            close = get_close_matches(name.lower(), known, n=1)
            hint = f"Did you mean '{close[0]}'?" if close else f"It has: {', '.join(known) or 'none'}."
            raise BadInput(f"'{task}' has no parameter '{name}'. {hint}")


async def gather(task: Task, request: Request, site: Site, keys: Keys, optional: Collection[str]) -> dict[str, str]:
    """All the values of a run. An optional one that is not available is left out, and asked for if a step needs it."""
    given, person = request.params, request.person
    check_names(task.name, task.version, given)
    values, missing = {}, []
    defaults = task.defaults if request.check or request.dry_run else task.run_defaults
    unused = unused_parameters(task.version, defaults | dict(given))
    for parameter in task.version.parameters:
        name, value = parameter.name, given.get(parameter.name)
        if name in unused and not value:
            continue
        if value is None and parameter.fresh:
            value = fresh.made(parameter.fresh)
        elif value is None and parameter.kind == "secret":
            value = None if name in request.withheld else from_environment(name)
            value = value or await asyncio.to_thread(keys.get, keyring_account(parameter, site))
        elif value is None and parameter.kind != "date":
            value = defaults.get(name)
        # A code that was typed now would be out of date by the time that the site asks for it.
        if value is None and (name in optional or (parameter.one_time and person.present)):
            continue
        if value is None and (value := await person.supply(parameter)) is None:
            missing.append(_remedy(task, parameter, site, request.withheld))
            continue
        if parameter.required and not value.strip() and name not in optional:
            raise BadInput(f"'{name}' is required, so it cannot be empty. Give it a value.")
        values[name] = prepared(parameter, value, request.today)
    if missing:
        raise BadInput("\n  ".join([f"'{task.name}' needs a value for:", *missing]))
    check_picks(task.version, values)
    return values


def prepared(parameter: Parameter, value: str, today: date) -> str:
    check_value(parameter.name, value)
    return (
        _existing_file(parameter.name, value) if parameter.kind == "file" else typed.for_site(parameter, value, today)
    )


def check_picks(version: Version, values: Mapping[str, str]) -> None:
    for name in sorted(names_in(tuple(node.step.target for node in version.body)) & values.keys()):
        if not values[name].strip():
            raise BadInput(f"'{name}' chooses what the task acts on, so it cannot be empty. Give it a value.")


def unused_parameters(version: Version, values: Mapping[str, str]) -> set[str]:
    """The parameters that are needed only in branches which these values do not take."""
    if version.is_plain:
        return set()
    # What was taught as a parameter may since have become a loop's value, which is not known yet.
    values = {one.name: values[one.name] for one in version.parameters if one.name in values}

    def is_closed(block: Block) -> bool:
        decided = isinstance(block, If) and block.test in ("is", "contains") and conditions.can_judge(block, values)
        return decided and isinstance(block, If) and not conditions.holds(block, values, date.min)

    used = (names_in(node.within) if any(map(is_closed, node.within)) else names_needed(node) for node in version.body)
    return {one.name for one in version.parameters}.difference(*used)


def _existing_file(name: str, value: str) -> str:
    path = Path(value).expanduser().absolute()
    if not os.access(path, os.R_OK) or not path.is_file():
        raise BadInput(f"'{name}' must be a file to upload, and {path} is not one. Give it with --param {name}=PATH.")
    return str(path)
