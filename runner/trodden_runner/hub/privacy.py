"""What this home knows that the gate needs: the user's values and terms, and the words of a linked task."""

from collections.abc import Mapping, Sequence

from trodden_anonymizer.gate.allow_list import AllowList
from trodden_anonymizer.gate.cleared import Cleared
from trodden_anonymizer.gate.known import Known
from trodden_anonymizer.gate.queries import clear_search
from trodden_taskgraph.api.tasks import Search
from trodden_taskgraph.search.recall import Recalled
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.links import Link


def known_to(home: Home, values: Mapping[str, str], remove: Sequence[str] = (), keep: Sequence[str] = ()) -> Known:
    rules = home.privacy_rules.all()
    return Known(values, home.privacy_rules.typed(), [*rules.remove, *remove], [*rules.keep, *keep])


def known_for(home: Home, link: Link, values: Mapping[str, str]) -> Known:
    return known_to(home, values, link.terms.get("remove", ()), link.terms.get("keep", ()))


def allowed_by(link: Link, texts: Sequence[str] = ()) -> AllowList:
    """The words of the published task, and `texts` as they are."""
    return AllowList(frozenset(link.words), {one: one for one in texts}, link.names.lifted)


def search_for(home: Home, text: str, own: Sequence[Recalled]) -> Cleared[Search]:
    """Returns what a hub is asked. `own` are the user's tasks that the text fits, each with the values in it."""
    values = {f"{one.task.name}.{name}": value for one in own for name, value in one.values.items()}
    return clear_search(text, known_to(home, values))
