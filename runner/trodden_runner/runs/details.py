"""What is kept of a run for its page, and for running it again."""

from collections.abc import Sequence
from typing import Any

from trodden_anonymizer.redactor import Redactor
from trodden_runner.result import Result
from trodden_runner.runs.plan import Plan
from trodden_taskgraph.store.run_details import Details


def details_of(plan: Plan, result: Result | None = None, requests: Sequence[dict[str, Any]] = ()) -> Details:
    version, redactor = plan.task.version, Redactor()
    secrets = {one.name for one in version.secrets}
    for name in secrets & plan.values.keys():
        redactor.add(name, plan.values[name])
    # A value with a secret in it is left out, or running again would type the mask.
    values = {name: one for name, one in plan.values.items() if name not in secrets and redactor.scrub(one) == one}
    return Details(
        values,
        [one.name for one in version.parameters if one.fresh and one.name not in plan.request.params],
        plan.profile.name or "",
        {slot: origin for slot, origin in plan.site.origins.items() if origin != version.site.get(slot, origin)},
        result.outputs if result else {},
        [one.path for one in result.downloads] if result else [],
        list(requests),
    )
