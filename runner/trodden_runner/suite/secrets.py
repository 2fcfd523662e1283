"""Names a suite's secrets, so that one environment variable never stands for two values."""

from collections.abc import Iterable

from trodden_runner.ports import Draft
from trodden_runner.runs.values import from_environment
from trodden_taskgraph.editing import edits
from trodden_taskgraph.format.version import Version, names_needed
from trodden_taskgraph.text import template


def _only_refused(version: Version, name: str) -> bool:
    """Whether the secret is typed only into forms that the site is expected to refuse."""
    steps = [node.step for node in version.body]
    typed = (index for index, node in enumerate(version.body) if name in names_needed(node))
    senders = (next((one for one in steps[index:] if one.request or one.refused), None) for index in typed)
    return all(one and one.refused for one in senders)


class SecretNames:
    def __init__(self, taken: Iterable[str] = ()) -> None:
        """`taken` are the names that existing tests use. Their values are known only from the environment."""
        self.used: set[str] = set()
        self._values = {name: from_environment(name) for name in taken}

    def _name(self, preferred: str, value: str, avoid: set[str]) -> str:
        if same := next((name for name, known in self._values.items() if known == value and name not in avoid), None):
            return same
        taken = {*self._values, *avoid}
        while from_environment(name := template.fresh_name(preferred, taken)) not in (None, value):
            taken.add(name)
        self._values[name] = value
        return name

    def settled(self, draft: Draft) -> Draft:
        version, names = draft.version, dict[str, str]()
        secrets = [one.name for one in version.secrets if one.name in draft.unkept and not one.fresh]
        avoid = {*(one.name for one in version.parameters), *version.outputs} - set(secrets)
        for old in secrets:
            preferred = f"refused_{old}" if _only_refused(version, old) and "refused" not in old else old
            names[old] = self._name(preferred, draft.unkept[old], avoid | set(names.values()))
        # Rename in two rounds, since one secret's new name may be another's old name.
        for number, old in enumerate(names):
            version = edits.rename(version, old, f"renamed_{number}")
        for number, new in enumerate(names.values()):
            version = edits.rename(version, f"renamed_{number}", new)
        self.used |= set(names.values())
        return Draft.of(version, {names.get(name, name): value for name, value in draft.values.items()})
