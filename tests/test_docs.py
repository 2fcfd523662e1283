import json
import re

from tests.generated import DOCS, documents
from trodden_taskgraph import taskfile


def test_generated_docs_are_current():
    stale = [path.name for path, text in documents().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run python -m tests.generated"


def test_the_formats_example_is_a_valid_task():
    example = re.search(r"```json\n(.*?)```", (DOCS / "format.md").read_text(), re.S)[1]
    assert taskfile.parse(json.loads(example)).version.body[0].step.action.value == "{email}"
