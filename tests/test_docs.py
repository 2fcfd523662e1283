import json
import re

from tests.generated import DOCS, documents
from trodden_taskgraph.format import taskfile


def test_generated_docs_are_current():
    stale = [path.name for path, text in documents().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run python -m tests.generated"


def test_the_formats_example_is_a_valid_task():
    example = re.search(r"```json\n(.*?)```", (DOCS / "format.md").read_text(), re.S)[1]
    assert taskfile.parse(json.loads(example)).version.body[0].step.action.value == "{email}"


def test_every_link_leads_to_a_page_and_a_heading_that_exist():
    pages = [DOCS.parent / "README.md", DOCS.parent / "CHANGELOG.md", *DOCS.rglob("*.md")]
    texts = {page: re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S) for page in pages}

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", texts[page], re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page, (page.parent / path).resolve() if path else page, anchor)
        for page, text in texts.items()
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text)
    ]
    assert [one for one in links if not one[1].exists() or (one[2] and one[2] not in anchors(one[1]))] == []
    assert set(pages[1:]) <= {target for _, target, _ in links}
