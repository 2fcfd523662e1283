"""How each action is done in the browser, one file for each. A new file here is found by itself."""

import pkgutil
from functools import cache
from importlib import import_module


@cache
def load_actions() -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
