"""Runs a command with a scripted model that is as wrong as it can be, and says how often it was called.

usage: python -m bench.wrong_model first|last COMMAND...

It never admits that nothing fits. It picks the control that looks most like the taught one, or the least.
"""

import os
import subprocess
import sys
from functools import partial

from bench.scripted_model import Call, ScriptedModel


def tempt(end: str, call: Call) -> object:
    return {"number": 1 if end == "first" else max(call.elements())}


def main() -> int:
    if len(sys.argv) < 3 or sys.argv[1] not in ("first", "last"):
        sys.exit(__doc__)
    with ScriptedModel(otherwise=partial(tempt, sys.argv[1])) as model:
        status = subprocess.run(sys.argv[2:], env=os.environ | model.environment).returncode
    print(f"the scripted model was called {len(model.calls)} times")
    return status


if __name__ == "__main__":
    sys.exit(main())
