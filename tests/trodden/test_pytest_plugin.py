"""The plug-in loads in every project that has Trodden installed, also in those that have no use for it."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from trodden import pytest_plugin

# Takes from pytest what version 6 with pluggy 0.13 lacks, and prints the packages that the plug-in loads.
LOAD = """
import sys, pytest
marker = pytest.hookimpl
pytest.hookimpl = lambda hookwrapper=False, tryfirst=False, trylast=False: marker(tryfirst=tryfirst)
del pytest.StashKey, pytest.version_tuple, pytest.Config, pytest.Parser, pytest.CallInfo, pytest.TestReport
before = set(sys.modules)
import trodden.pytest_plugin
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""


def test_it_loads_under_an_old_pytest_and_imports_no_other_library():
    done = subprocess.run([sys.executable, "-c", LOAD], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [name for name in done.stdout.split() if not name.startswith("trodden")] == []


def test_an_old_pytest_objects_only_to_troddens_own_files(monkeypatch):
    monkeypatch.delattr(pytest, "version_tuple")
    plugins = {}
    manager = SimpleNamespace(register=lambda plugin, name: plugins.update({name: plugin}))
    pytest_plugin.pytest_configure(SimpleNamespace(pluginmanager=manager))
    collect = plugins[pytest_plugin.RUNNER].pytest_collect_file
    assert collect(SimpleNamespace(basename="test_shop.py")) is None
    with pytest.raises(pytest.UsageError, match="needs pytest 7"):
        collect(SimpleNamespace(basename="pays.trodden.json"))
