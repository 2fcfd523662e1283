"""The closed set of actions. Each states an end result, whichever widget offers it today.

An action's file holds its model, description and exported code. To add one, write that file and extend `Action`.
"""

from typing import Annotated

from pydantic import Field

from trodden_taskgraph.format.actions.assertion import Assert
from trodden_taskgraph.format.actions.base import InputAction, UntargetedAction
from trodden_taskgraph.format.actions.call import Call
from trodden_taskgraph.format.actions.choose import Choose
from trodden_taskgraph.format.actions.click import Click, Modifier
from trodden_taskgraph.format.actions.drag import Drag
from trodden_taskgraph.format.actions.fill import Fill
from trodden_taskgraph.format.actions.hover import Hover
from trodden_taskgraph.format.actions.meaning import Meaning
from trodden_taskgraph.format.actions.navigate import Navigate
from trodden_taskgraph.format.actions.open import Open
from trodden_taskgraph.format.actions.press import Press
from trodden_taskgraph.format.actions.read import Read
from trodden_taskgraph.format.actions.tick import Tick
from trodden_taskgraph.format.actions.upload import Upload

__all__ = [
    "INPUTS", "UNTARGETED", "Action", "Assert", "Call", "Choose", "Click", "Drag", "Fill", "Hover", "Meaning",
    "Modifier", "Navigate", "Open", "Press", "Read", "Tick", "Upload",
]  # fmt: skip

Action = Annotated[
    Open | Navigate | Click | Fill | Choose | Tick | Press | Hover | Drag | Upload | Read | Call | Assert,
    Field(discriminator="do"),
]

INPUTS = (InputAction,)
UNTARGETED = (UntargetedAction,)
