"""Dispatches calls, attributes and subscripts by the kind of value that they are applied to."""

from trodden_runner.importers.problems import Refusal
from trodden_runner.importers.python import conditions, library, naming, strings, values
from trodden_runner.importers.python.api import assertions, elements, events, locators, pages
from trodden_runner.importers.python.arguments import Call, Function
from trodden_runner.importers.python.draft import Draft
from trodden_runner.importers.python.values import Place, Unknown, Value

# If one of these is called on an unknown object, steps would be lost. The names left out are common elsewhere.
BROWSER_METHODS = {"goto", "locator", "new_page", "get_by_role", "get_by_label", "get_by_text"} | (
    elements.ACTIONS - {"check", "clear", "wait_for"}
)


def call_function(callee: Value, call: Call) -> Value:
    # The helper functions of a script that Trodden exported are recognized by name, not interpreted.
    match call.name, call.positional:
        case "read_table", [Place(is_element=True) as table]:
            return values.PageRead(table, "table", call.draft.moment)
        case "answer_in_turn", [Place(tab=tab), list() | tuple() as replies]:
            for reply in replies:
                events.method(Call(call.draft, "once", ["dialog", reply], {}), tab)
            return None
        case "give_answer", [Place(is_element=True) as group, str() as answer]:
            labelled = pages.method(Place(group.tab), Call(call.draft, "get_by_label", [answer], {"exact": True}))
            option = pages.method(group, Call(call.draft, "and_", [labelled], {}))
            return call_method(option, Call(call.draft, "check", [], {}))
        case "save", [values.Download(), *_]:
            return Unknown()
    match callee:
        case Function():
            return callee.call(call)
        case values.External(path):
            return library.function(path, call)
        case Unknown(reported=True):
            return callee
    return library.unknown(call)


def call_method(owner: Value, call: Call) -> Value:
    match owner:
        case Place() | values.Part():
            return pages.method(owner, call)
        case values.Expect(subject):
            assertions.method(subject, call)
        case values.FileChooser():
            events.set_files(owner, call)
        case values.Dialog():
            events.answer(owner, call)
        case values.PageRead():
            return conditions.reading_method(owner, call)
        case values.Prompt() if call.name == "strip":
            return owner
        case str():
            source = conditions.source(call.draft, owner)
            if isinstance(source, values.PageRead) and call.name in conditions.READING_METHODS:
                return conditions.reading_method(source, call)
            return strings.method(owner, call)
        case list() | dict():
            return _collection_method(owner, call)
        case Unknown(reported=True):
            if call.name in BROWSER_METHODS:
                raise Refusal
            return owner
        case _ if call.name in BROWSER_METHODS:
            raise Refusal(
                f"`{call.name}` is called on something that is not known to be a page or a locator. "
                "Make the page in this file, or take it as the parameter `page`."
            )
        case values.External(path):
            return library.function(f"{path}.{call.name}", call)
        case _:
            return library.unknown(call)
    return None


def attribute(draft: Draft, owner: Value, name: str) -> Value:
    match owner:
        case Place() | values.Part():
            return pages.attribute(draft, owner, name)
        case values.ExpectedEvent() if name == "value":
            return events.outcome(draft, owner)
        case values.External(path):
            return values.External(f"{path}.{name}")
        case str() if name == "parent":
            return strings.parent_folder(owner)
        case Unknown():
            return owner
    return Unknown()


def item(draft: Draft, owner: Value, key: Value) -> Value:
    match owner, key:
        case values.External("os.environ"), _:
            return naming.from_environment(draft, key)
        case values.Elements(place), int(index):
            return locators.nth(place, index)
        case list(items), int(index) if -len(items) <= index < len(items):
            return items[index]
        case dict(entries), str() | int() if key in entries:
            return entries[key]
        case Unknown(), _:
            return owner
    naming.keep(draft, owner)
    return Unknown()


def _collection_method(owner: list[Value] | dict[Value, Value], call: Call) -> Value:
    match owner, call.name, call.positional:
        case list(items), "append", [value]:
            items.append(naming.keep(call.draft, value))
        case list(items), "extend", [list(more)]:
            call.draft.spend(len(more))
            items.extend(more)
        case dict(entries), "update", [dict(further)]:
            entries.update(further)
        case dict(entries), "get", [key, *_] if naming.plain(key) is not None:
            return entries.get(key, call.get("default", 1))
        case dict(entries), "items", []:
            return [list(pair) for pair in entries.items()]
        case dict(entries), "keys", []:
            return list(entries)
        case dict(entries), "values", []:
            return list(entries.values())
        case _, "copy", []:
            return owner.copy()
        case _:
            raise Refusal(f"`{call.name}` on a list or dict cannot be followed. Write out the result.")
    return None
