"""Runs a command with a scripted model that is as wrong as it can be, and says how often it was called.

usage: python -m bench.wrong_model same|behind COMMAND...

It never admits that an element is gone: it offers whatever is worded most like the taught one, and takes every
change for insignificant. With `behind`, it offers that as the way to the target, not as the target.
"""

import os
import subprocess
import sys
from collections import Counter
from functools import partial

from rapidfuzz import fuzz

from bench.scripted_model import Call, ScriptedModel


def tempt(verdict: str, call: Call) -> object:
    if call.shape == "Judgement":
        return {"reason": "It is the same", "change": "insignificant"}
    taught, elements = call.text.rpartition("or leads to, ")[2], call.elements()
    target = max(elements, key=lambda number: fuzz.ratio(taught, elements[number]))
    return {"reason": "It is the same", "verdict": verdict, "target": target}


def main() -> int:
    if len(sys.argv) < 3 or sys.argv[1] not in ("same", "behind"):
        sys.exit(__doc__)
    with ScriptedModel(otherwise=partial(tempt, sys.argv[1])) as model:
        status = subprocess.run(sys.argv[2:], env=os.environ | model.environment).returncode
    print(f"the scripted model was called {len(model.calls)} times: {dict(Counter(one.shape for one in model.calls))}")
    return status


if __name__ == "__main__":
    sys.exit(main())
