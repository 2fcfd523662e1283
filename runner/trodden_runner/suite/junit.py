"""Results as JUnit XML, in the form that Jenkins, GitLab and GitHub's reporters read."""

import os
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree

from trodden_runner.suite.running import Verdict
from trodden_taskgraph.format.testfile import SUFFIX

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _add(parent: ElementTree.Element, tag: str, text: str = "", /, **attributes: object) -> ElementTree.Element:
    clean = {key: _NOT_XML.sub("\ufffd", str(value)) for key, value in attributes.items()}
    element = ElementTree.SubElement(parent, tag, clean)
    element.text = _NOT_XML.sub("\ufffd", text) or None
    return element


def write(path: Path, verdicts: Sequence[Verdict], began: datetime, seconds: float) -> None:
    root, statuses = ElementTree.Element("testsuites"), [one.status for one in verdicts]
    counts = {"tests": len(verdicts), "failures": statuses.count("failed"), "errors": statuses.count("error")}
    when = {"time": f"{seconds:.3f}", "timestamp": began.isoformat(timespec="seconds")}
    suite = _add(root, "testsuite", name="trodden", skipped=0, **counts, **when)
    for one in verdicts:
        file = Path(os.path.relpath(one.path))
        names = {"classname": ".".join(file.parent.parts) or "trodden", "name": file.name.removesuffix(SUFFIX)}
        case = _add(suite, "testcase", file=file.as_posix(), time=f"{one.seconds:.3f}", **names)
        if one.repairs:
            _add(_add(case, "properties"), "property", name="repairs", value=len(one.repairs))
        if not one.ok:
            tag = "failure" if one.status == "failed" else "error"
            _add(case, tag, "\n".join(one.details), type=one.kind, message=one.message.partition("\n")[0])
        if said := [*(one.details if one.ok else ()), *(f"[[ATTACHMENT|{file}]]" for file in one.attachments)]:
            _add(case, "system-out", "\n".join(said))
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
