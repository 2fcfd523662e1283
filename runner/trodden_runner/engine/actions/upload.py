"""Gives files to a file field, or to the chooser that a button opens."""

from trodden_runner.browser.actor import INPUT_MS
from trodden_runner.engine.command import ActionResult, Command, Tools, perform
from trodden_runner.engine.widgets import Entered
from trodden_taskgraph.format.actions import Upload


@perform.register
async def upload(action: Upload, command: Command, tools: Tools) -> ActionResult | None:
    field, node = command.element, command.stored and command.stored.node
    paths = [command.values[name] for name in action.files]
    async with tools.actor.using(field) as locator:
        if field.role == "file":
            await locator.set_input_files(paths)
        else:
            async with locator.page.expect_file_chooser(timeout=INPUT_MS) as chooser:
                await locator.click()
            await (await chooser.value).set_files(paths)
    keeps_files = node and field.role == "file" and node.step.effect == "input" and not node.taught.consumed
    return ActionResult(Entered(await tools.reader.inspect(field))) if keeps_files else None
