"""The statements that perform each step, as its latest variant does it."""

import json
import re

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import actions, gaps
from trodden_taskgraph.format.blocks import Block
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.locator import Text
from trodden_taskgraph.format.page import Target
from trodden_taskgraph.format.python_code import Expressions, call, listed, string
from trodden_taskgraph.format.step import Dialog, Step, Variant
from trodden_taskgraph.format.version import Outcome, StepNode, Version, outputs_of
from trodden_taskgraph.match.query import TICKED, takes_typing
from trodden_taskgraph.script.blocks import ONLY_AS_JSON, opening
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import DATE

OPTIONAL_MS = "3000"
RESOLVED = {"style": "style.cssText", "href": "href", "src": "src"}
NAVIGATION = {"back": "go_back", "forward": "go_forward", "reload": "reload", "close-tab": "close"}


def indented(lines: list[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line if line else line for line in lines]


def comment(text: str) -> str:
    return "# " + "".join(one if one.isprintable() else " " for one in text)[:110].rstrip()


def site_variable(slot: str) -> str:
    return "site" if slot == "main" else f"{slot}_site"


class Statements:
    def __init__(self, version: Version) -> None:
        self._version = version
        self._code = Expressions(
            [*(one.name for one in version.parameters), *(name for node in version.body for name in node.taken)],
            version.outputs,
        )
        self._tabs = {0: "page"}

    def all(self) -> list[str]:
        lines: list[str] = []
        heading = ""
        blocks: list[Block] = []
        for index, node in self._in_order():
            while tuple(blocks) != node.within[: len(blocks)]:
                blocks.pop()
            for block in node.within[len(blocks) :]:
                first, *rest = opening(block, self._code)
                lines += indented([first, *indented(rest)], len(blocks))
                blocks.append(block)
            own = []
            if (title := node.latest.tree.heading) and title != heading and node.step.action.do != "assert":
                own += ["", comment(heading := title)]
            own += self._step(node)
            outcome = node.outcome or (self._version.outcome if index == self._version.decisive else None)
            if outcome and not node.step.by_person:
                own += self._outcome(node.step, outcome)
            if node.taken:
                own += [
                    f"gathered.setdefault({one}, []).append(outputs[{one}])"
                    for one in map(string, outputs_of(node.step))
                ]
            lines += indented(own, len(blocks))
        if any(node.taken and outputs_of(node.step) for node in self._version.body):
            return ["gathered: dict[str, list[Any]] = {}", *lines, "outputs |= gathered"]
        return lines

    def _in_order(self) -> list[tuple[int, StepNode]]:
        """A step that now comes later waits for the end of its form's page, or for the next page."""
        ordered, waiting = list[tuple[int, StepNode]](), list[tuple[int, StepNode]]()
        for entry in enumerate(self._version.body):
            step, route = entry[1].step, entry[1].latest.route
            if route == "later":
                waiting.append(entry)
            elif route != "skip":
                turns_page = step.effect == "read" and step.action.do == "click"
                if step.effect != "input":
                    ordered, waiting = ([*ordered, entry, *waiting] if turns_page else [*ordered, *waiting, entry]), []
                else:
                    ordered.append(entry)
        return ordered + waiting

    def _page(self, tab: int) -> str:
        return self._tabs.get(tab, "page")

    def _at(self, step: Step, target: Target | None) -> str:
        page = self._page(step.tab)
        return (
            self._code.locator(page, target.locators[0])
            if target and target.locators
            else f"{page}.locator({string(':focus')})"
        )

    def _step(self, node: StepNode) -> list[str]:
        step, variant, page = node.step, node.latest, self._page(node.step.tab)
        if step.by_person:
            return [f"input({string(f'Do this in the browser, then press Enter: {describe_step(step)} ')})"]
        moves = [
            f"{self._at(step, move.target)}.{move.do}()" if move.target else f'{page}.keyboard.press("Escape")'
            for move in variant.moves
        ]
        lines = self._action(step, variant)
        if variant.confirm:
            lines.append(f"{self._at(step, variant.confirm)}.click()")
        if step.download:
            kept = f"outputs[{string(step.download)}] = save(download.value, downloads)"
            lines = [f"with {page}.expect_download() as download:", *indented(lines), kept]
        elif step.opens_tab is not None and any(later.step.tab == step.opens_tab for later in self._version.body):
            self._tabs[step.opens_tab] = name = f"page{len(self._tabs) + 1}"
            lines = [f"with {page}.context.expect_page() as popup:", *indented(lines), f"{name} = popup.value"]
        elif step.request and self._by_script(node):
            method = string(step.request.method)
            lines = [
                f"with {page}.expect_response(lambda response: response.request.method == {method}):",
                *indented(lines),
            ]
        lines = [*moves, *self._dialogs(page, step.dialogs), *lines]
        if step.optional and variant.target:
            return [
                "with suppress(TimeoutError):",
                *indented([f"{self._at(step, variant.target)}.wait_for(timeout={OPTIONAL_MS})", *lines]),
            ]
        return lines

    @staticmethod
    def _by_script(node: StepNode) -> bool:
        """A click waits for the page that it opens, but not for a script's request."""
        return (
            node.latest.target is not None and not node.latest.target.element.submits and node.step.effect == "commit"
        )

    def _dialogs(self, page: str, dialogs: tuple[Dialog, ...]) -> list[str]:
        answers = [
            call("accept", *([self._code.value(one.text)] if one.text else [])) if one.accept else "dismiss()"
            for one in dialogs
        ]
        if len(answers) <= 1:
            return [f'{page}.once("dialog", lambda dialog: dialog.{answer})' for answer in answers]
        replies = ", ".join(f"lambda dialog: dialog.{answer}" for answer in answers)
        return [f"answer_in_turn({page}, [{replies}])"]

    def _action(self, step: Step, variant: Variant) -> list[str]:
        action, code, page, at = step.action, self._code, self._page(step.tab), self._at(step, variant.target)
        match action:
            case actions.Open():
                opened = []
                if step.tab not in self._tabs:
                    self._tabs[step.tab] = page = f"page{len(self._tabs) + 1}"
                    opened = [f"{page} = page.context.new_page()"]
                url = code.value(variant.page.url, 'quote({}, safe="")', site_variable(variant.page.slot))
                return [*opened, f"{page}.goto({url})"]
            case actions.Navigate(do=do):
                return [f"{page}.{NAVIGATION[do]}()"]
            case actions.Click(half=half) if half:
                return [f"{at}.hover()", f"{page}.mouse.{half}()"]
            case actions.Click() if variant.target and step.presses_enter(variant.target.element):
                return [f'{at}.press("Enter")']
            case actions.Click():
                button = string(action.button) if action.button != "left" else None
                modifiers = f"[{', '.join(map(string, action.modifiers))}]" if action.modifiers else None
                method = "dblclick" if action.count == 2 else "click"
                return [
                    call(f"{at}.{method}", button=button, modifiers=modifiers, click_count="3" * (action.count == 3))
                ]
            case actions.Press(key=key):
                return [f"{at if variant.target else f'{page}.keyboard'}.press({code.value(key)})"]
            case actions.Hover():
                return [f"{at}.hover()"]
            case actions.Drag():
                return [f"{at}.drag_to({self._at(step, variant.onto)}, steps=6)"]
            case actions.Upload(files=files):
                paths = listed(code.value(template.reference(name)) for name in files)
                if variant.target and variant.target.element.role == "file":
                    return [f"{at}.set_input_files({paths})"]
                return [
                    f"with {page}.expect_file_chooser() as chooser:",
                    f"    {at}.click()",
                    f"chooser.value.set_files({paths})",
                ]
            case actions.Read():
                return self._read(action, variant, at)
            case actions.Call():
                raise BadInput(ONLY_AS_JSON.format("call another task"))
            case actions.Tick(answer=answer) if answer and variant.target and variant.target.element.role in TICKED:
                name = variant.target.element.attributes.get("name")
                group = (
                    f"{page}.locator({string(f'input[name={json.dumps(name, ensure_ascii=False)}]')})"
                    if name and not variant.target.element.frame
                    else at
                )
                return [f"give_answer({group}, {code.value(answer)})"]
            case actions.Assert():
                return [self._assertion(action, page)]
        return self._entry(step, variant, at)

    def _entry(self, step: Step, variant: Variant, at: str) -> list[str]:
        action, code = step.action, self._code
        assert variant.target and step.target
        element = variant.target.element
        sources = (
            action.options
            if isinstance(action, actions.Choose)
            else (action.value,)
            if isinstance(action, actions.Fill)
            else (getattr(action, "answer", "") or step.target.name,)
        )
        values = [code.value(source) for source in sources]
        if element.tag == "select":
            return [f"{at}.select_option({listed(values)})"]
        if element.role in TICKED or (isinstance(action, actions.Tick) and not variant.option):
            method = "uncheck" if isinstance(action, actions.Tick) and not action.on else "check"
            return [f"{at}.{method}()"]
        typable = takes_typing(element)
        if variant.option:
            search = at if typable else f'{self._page(step.tab)}.locator(":focus")'
            typing = [f"{search}.fill({values[0]})"] if variant.keystrokes else []
            return [
                *([] if typable and typing else [f"{at}.click()"]),
                *typing,
                f"{self._at(step, variant.option)}.click()",
            ]
        if variant.keystrokes:
            return [f"{at}.clear()", f"{at}.press_sequentially({values[0]})"]
        return [f"{at}.fill({values[0]})"]

    def _read(self, action: actions.Read, variant: Variant, at: str) -> list[str]:
        assert variant.target
        kept = f"outputs[{string(action.output)}] = "
        if action.shape == "count":
            items = f"{at}.locator({self._code.value(variant.items)}).filter(visible=True)"
            return [f"{at}.wait_for()", f"{kept}str({items}.count())"]
        if action.shape != "value":
            table = action.shape == "table"
            rows = (
                f"read_table({at})" if table else f"{at}.locator({self._code.value(variant.items)}).all_inner_texts()"
            )
            rows = f"every_page({at}.page, lambda: {rows})" if action.every_page else rows
            return [*[f"{at}.wait_for()"] * (not table), kept + rows]
        if action.resolved and action.attribute in RESOLVED:
            return [f'{kept}{at}.evaluate("element => element.{RESOLVED[action.attribute]}")']
        if action.attribute:
            return [f"{kept}{at}.get_attribute({self._code.value(action.attribute)})"]
        field = variant.target.element.tag in ("input", "textarea", "select")
        return [f"{kept}{at}.input_value()" if field else f"{kept}{at}.inner_text().strip()"]

    def _assertion(self, check: actions.Assert, page: str) -> str:
        code, expected = self._code, self._code.text(check.expected)
        if check.that == "url" and check.expected and not check.expected.regex and check.expected.text.startswith("/"):
            expected = code.value(check.expected.text, start="site")
        if check.that == "attribute" and expected is None:
            expected = 're.compile("")'
        arguments = [
            check.attribute and code.value(check.attribute),
            expected,
            None if check.count is None else str(check.count),
        ]
        folds = check.expected is not None and check.expected.ignore_case and not check.expected.regex
        return call(
            f"expect({code.locator(page, check.locator)}).{check.method}",
            *filter(None, arguments),
            ignore_case="True" * folds,
            use_inner_text="True" * (check.rendered and check.that in ("text", "contains")),
            timeout=str(check.seconds * 1000) if "seconds" in check.data() else None,
        )

    def _outcome(self, step: Step, outcome: Outcome) -> list[str]:
        page = self._page(step.tab if step.opens_tab is None else step.opens_tab)
        sign = outcome.message or outcome.heading
        if not sign or any(dialog.kind == "alert" for dialog in step.dialogs):
            return [f"{page}.wait_for_load_state()"] if step.effect == "commit" else []
        page += "".join(f".locator({self._code.value(frame)}).content_frame" for frame in outcome.frame)
        return [f"expect({page}.get_by_text({self._code.text(_lasting(sign, outcome.exact))}).first).to_be_visible()"]


def _lasting(message: str, exact: bool) -> Text:
    """The longest stretch of a learned message that has no number, date or quotation in it."""
    if exact:
        return Text(text=message)
    literal = "\0".join(part for part, _ in template.parts(gaps.GAP.sub("\0", message)))
    stretches = re.split(r'\0|["“”]|\. |\S*\d\S*', DATE.sub("\0", literal))
    return Text(text=template.escape(max(stretches, key=len).strip(" .,:;!'")) or message)
