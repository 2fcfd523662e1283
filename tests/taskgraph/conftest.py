import json

import pytest

from tests.lab import FIXTURES


@pytest.fixture
def document():
    return json.loads((FIXTURES / "format-1" / "task.json").read_text(encoding="utf-8"))
