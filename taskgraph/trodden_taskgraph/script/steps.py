"""The statements that perform each step, as its latest variant does it."""

import re

from trodden_taskgraph.contract.message import SOCKET
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.actions import Call, Choose, Fill, Open
from trodden_taskgraph.format.actions.base import ExportContext
from trodden_taskgraph.format.blocks import Block
from trodden_taskgraph.format.describe import describe_step
from trodden_taskgraph.format.locator import Text
from trodden_taskgraph.format.page import PageTree, Target
from trodden_taskgraph.format.python_code import Expressions, call, site_variable, string, variable
from trodden_taskgraph.format.step import Dialog, Step, Variant
from trodden_taskgraph.format.version import Outcome, StepNode, Version, outputs_of
from trodden_taskgraph.match.query import TICKED, takes_typing
from trodden_taskgraph.script import locators
from trodden_taskgraph.script.blocks import opening
from trodden_taskgraph.script.calls import Function
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import DATE

OPTIONAL_MS = "3000"


def indented(lines: list[str], depth: int = 1) -> list[str]:
    return ["    " * depth + line if line else line for line in lines]


def viewport_argument(version: Version) -> str:
    width, height = version.viewport
    return f'viewport={{"width": {width}, "height": {height}}}' if (width, height) != (1280, 720) else ""


def comment(text: str) -> str:
    return "# " + "".join(one if one.isprintable() else " " for one in text)[:110].rstrip()


class Statements:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._version = version = function.version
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
            outcome = node.outcome or (self._version.outcome if index == self._version.outcome_index else None)
            if outcome and not node.step.by_person and node.step.action.do != "call":
                own += self._outcome(node.step, outcome)
            if node.taken:
                names = map(string, outputs_of(node.step))
                own += [f"gathered.setdefault({name}, []).append(outputs[{name}])" for name in names]
            lines += indented(own, len(blocks))
        if any(node.taken and outputs_of(node.step) for node in self._version.body):
            return ["gathered: dict[str, list[Any]] = {}", *lines, "outputs |= gathered"]
        return lines

    def _in_order(self) -> list[tuple[int, StepNode]]:
        """Orders the steps. One that a repair moved later waits for the end of its form's page, or the next page."""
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

    def _at(self, step: Step, target: Target | None, tree: PageTree | None = None) -> str:
        page = self._page(step.tab)
        if target is None:
            return f'{page}.locator(":focus")'
        if locator := locators.best(target, tree):
            return self._code.locator(page, locator)
        raise BadInput(
            f"A plain script has no locator that follows the parameter in this step: {describe_step(step)}. "
            "Teach the task again, and name that value with --param."
        )

    def _called(self, action: Call) -> str:
        function, callee = self._function, self._function.callees[action.task]
        given = {
            variable(one.name): self._code.value(action.values[one.name])
            if one.name in action.values
            else function.passed_on[action.task, one.name]
            for one in callee.parameters
        }
        ours = {function.version.site[slot]: site_variable(slot) for slot in function.slots}
        given |= {site_variable(slot): ours.get(callee.version.site[slot], "") for slot in callee.slots}
        return call(callee.name, "_page", **given | {"downloads": "downloads" * callee.downloads})

    def _call(self, step: Step, variant: Variant, action: Call) -> list[str]:
        """As in a run, the called task has a browser context of its own."""
        size = viewport_argument(self._function.callees[action.task].version)
        asking = [f"input({string(f'Press Enter to go on: {describe_step(step)} ')})"] * step.by_person
        return [
            *asking,
            f"with page.context.browser.new_page({size}) as _page:",
            *indented(self._action(step, variant)),
        ]

    def _step(self, node: StepNode) -> list[str]:
        step, variant, page = node.step, node.latest, self._page(node.step.tab)
        if isinstance(step.action, Call):
            return self._call(step, variant, step.action)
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
        elif (
            step.request and step.request.method != SOCKET and step.effect == "commit"
            and variant.target and not variant.target.element.submits
        ):  # fmt: skip
            # Playwright's click waits for a form's navigation, but not for a request that a script sends.
            is_reply = f"lambda response: response.request.method == {string(step.request.method)}"
            lines = [f"with {page}.expect_response({is_reply}):", *indented(lines)]
        lines = [*moves, *self._dialogs(page, step.dialogs), *lines]
        if step.optional and variant.target:
            waiting = f"{self._at(step, variant.target, variant.tree)}.wait_for(timeout={OPTIONAL_MS})"
            return ["with suppress(TimeoutError):", *indented([waiting, *lines])]
        return lines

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
        opened = []
        if isinstance(step.action, Open) and step.tab not in self._tabs:
            self._tabs[step.tab] = f"page{len(self._tabs) + 1}"
            opened = [f"{self._page(step.tab)} = page.context.new_page()"]
        if step.credentials:
            name, password = map(self._code.value, (step.credentials.username, step.credentials.password))
            given = f'"username": {name}, "password": {password}, "origin": {site_variable(variant.page.slot)}'
            opened = [
                f"{self._page(step.tab)} = page.context.browser.new_context(http_credentials={{{given}}}).new_page()"
            ]
        element = variant.target.element if variant.target else None
        context = ExportContext(
            code=self._code,
            page=self._page(step.tab),
            location=variant.page,
            target=self._at(step, variant.target, variant.tree),
            option=self._option(step, variant.option) if variant.option else None,
            onto=self._at(step, variant.onto),
            element=element,
            name=step.target.name if step.target else "",
            items=variant.items,
            keystrokes=variant.keystrokes,
            calendar=(variant.calendar.layout, variant.calendar.between) if variant.calendar else None,
            tickable=element is not None and element.role in TICKED,
            typable=element is not None and takes_typing(element),
            called=self._called(step.action) if isinstance(step.action, Call) else "",
            presses_enter=element is not None and step.presses_enter(element),
        )
        return [*opened, *step.action.export(context)]

    def _option(self, step: Step, option: Target) -> str:
        if option.locators or not isinstance(step.action, Choose | Fill):
            return self._at(step, option)
        text = self._code.value(step.action.value if isinstance(step.action, Fill) else step.action.options[0])
        return f"{self._page(step.tab)}.get_by_text({text}, exact=True).filter(visible=True).last"

    def _outcome(self, step: Step, outcome: Outcome) -> list[str]:
        page = self._page(step.tab if step.opens_tab is None else step.opens_tab)
        sign = outcome.message or outcome.heading
        if not sign or any(dialog.kind == "alert" for dialog in step.dialogs):
            return [f"{page}.wait_for_load_state()"] if step.effect == "commit" else []
        page += "".join(f".locator({self._code.value(frame)}).content_frame" for frame in outcome.frame)
        return [
            f"expect({page}.get_by_text({self._code.text(_stable_part(sign, outcome.exact))}).first).to_be_visible()"
        ]


def _stable_part(message: str, exact: bool) -> Text:
    """Returns the longest part of a learned message that has no number, date or quotation in it."""
    if exact:
        return Text(text=message)
    literal = "\0".join(part for part, _ in template.parts(gaps.GAP.sub("\0", message)))
    stretches = re.split(r'\0|["“”]|\. |\S*\d\S*', DATE.sub("\0", literal))
    return Text(text=template.escape(max(stretches, key=len).strip(" .,:;!'")) or message)
