"""What is kept of a run for its page, and for running it again."""

from collections.abc import Sequence
from typing import Any

from trodden_runner.result import Result
from trodden_runner.runs.plan import Plan
from trodden_runner.traffic.secrets import Secrets
from trodden_taskgraph.store.run_details import Details


def details_of(plan: Plan, result: Result | None = None, requests: Sequence[dict[str, Any]] = ()) -> Details:
    version = plan.task.version
    secrets = Secrets(version.secrets, plan.values, plan.site)
    # A value with a secret in it is left out, or running again would type the mask.
    values = {
        name: one for name, one in plan.values.items() if name not in secrets.names and secrets.scrubbed(one) == one
    }
    return Details(
        values,
        [one.name for one in version.parameters if one.fresh and one.name not in plan.request.params],
        plan.profile.name or "",
        {slot: origin for slot, origin in plan.site.origins.items() if origin != version.site.get(slot, origin)},
        result.outputs if result else {},
        [one.path for one in result.downloads] if result else [],
        list(requests),
    )
