"""Scrubs a page or a piece of one. Its structure and the site's own labels stay."""

import re
from collections.abc import Iterator
from html import escape

from lxml import etree

from trodden_anonymizer.findings import PLACEHOLDER, Style, replace
from trodden_anonymizer.scrubber import Scrubber
from trodden_taskgraph.errors import BadInput

LABEL_WORDS = 12  # a longer run of text is prose

_DOCUMENT = re.compile(r"<(?:!doctype\s|(?:html|head|body)[\s>])", re.I)
_CLOSING = re.compile(r"</(?:body|html)\s*>\s*", re.I)
_DOCTYPE = re.compile(r"<!doctype\s", re.I)
_INLINE = frozenset(
    {"a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "ins", "kbd", "mark"}
    | {"q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"}
)
_READ_BY_PEOPLE = frozenset(
    {"abbr", "alt", "content", "download", "label", "placeholder", "summary", "title"}
    | {"aria-description", "aria-label", "aria-placeholder", "aria-roledescription", "aria-valuetext"}
)
# Their values come from the standards, or are geometry.
_TECHNICAL = frozenset(
    {"accept", "charset", "dir", "enctype", "http-equiv", "lang", "media", "method", "rel", "tabindex", "xmlns"}
    | {"cols", "colspan", "height", "maxlength", "minlength", "rows", "rowspan", "size", "sizes", "width"}
    | {"d", "points", "transform", "viewbox"}
)
_PLAIN_VALUE = re.compile(r"[\w\s.,;:/*()%+=-]*")
_PAINTS = ("bgcolor", "color", "fill", "stop-color", "stroke")
_COLOUR = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|currentcolor", re.I)
_LABELLED_INPUTS = ("submit", "button", "reset", "image")
_CHOICE_INPUTS = ("checkbox", "radio")
_SECRET_NAME = re.compile(r"token|secret|csrf|xsrf|nonce|passw|api.?key|session|signature", re.I)
_PERSON_NAME = re.compile(r"author|creator|user.?name|(?:first|last|full).?name|^data-(?:user|login|owner)$", re.I)

_Slot = tuple[etree._Element, str]  # an element, and "text" or "tail"


def scrub_html(html: str, scrubber: Scrubber) -> str:
    if not html.strip():
        return html
    # Left bare, a placeholder would be read as a tag. One of them is a real tag too, which shows by its end tag.
    tag = "<ADDRESS>" if "</ADDRESS>" in html else ""
    html = PLACEHOLDER.sub(lambda match: tag if match[0] == tag else escape(match[0]), html)
    whole = bool(_DOCUMENT.search(html))
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, huge_tree=True)
    source = _CLOSING.sub("", html if whole else f"<html><body>{html}")  # the parser drops what follows them
    root = etree.fromstring(source.replace("\0", "").encode(errors="replace"), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise BadInput("The HTML is nested too deeply to be read whole. Scrub it as text instead.")
    if root is None:
        return ""
    for top in (*root.itersiblings(preceding=True), root, *root.itersiblings()):
        for run in _runs(top):
            _scrub_run(run, scrubber)
        for element in top.iter():
            _scrub_element(element, scrubber)
    if whole:
        tree = root.getroottree()
        if not _DOCTYPE.search(html):
            tree.docinfo.clear()  # the parser makes one up
        return etree.tostring(tree, method="html", encoding="unicode")
    written = "".join(etree.tostring(part, method="html", encoding="unicode") for part in root)
    return written.removeprefix("<body>").replace("</body>", "")


def _runs(root: etree._Element) -> Iterator[list[_Slot]]:
    """Yields the pieces of text that a reader sees as one line, though tags separate them."""
    if not isinstance(root.tag, str):
        return
    run: list[_Slot] = []
    for event, element in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
        if event in ("start", "end") and element.tag not in _INLINE:
            yield run
            run = []
        if event != "start":
            run.append((element, "tail"))
        elif element.tag not in ("script", "style", "textarea"):
            run.append((element, "text"))
    yield run


def _scrub_run(run: list[_Slot], scrubber: Scrubber) -> None:
    slots = [(element, side, text) for element, side in run if (text := getattr(element, side))]
    line = re.sub(r"\s", " ", "".join(text for _, _, text in slots))
    if not line.strip():
        return
    style: Style = "label" if len(line.split()) <= LABEL_WORDS else "prose"
    findings = scrubber.find(line, style)
    offset, next_finding = 0, 0
    for element, side, text in slots:
        end, position, pieces = offset + len(text), 0, []
        while next_finding < len(findings) and (one := findings[next_finding]).start < end:
            if one.start >= offset:
                pieces += [text[position : one.start - offset], f"<{one.kind}>"]
            position = one.end - offset
            if one.end > end:
                break
            next_finding += 1
        left = "".join([*pieces, text[position:]])
        # Styles may set neighbours apart that the markup runs together, so each piece must also pass alone.
        if len(slots) > 1 and left.strip():
            left = scrubber.scrub(left, style)
        if left != text:
            setattr(element, side, _storable(left))
        offset = end


def _scrub_element(element: etree._Element, scrubber: Scrubber) -> None:
    if not isinstance(element.tag, str):
        element.text = _storable(scrubber.scrub(element.text or "")).replace("--", "- -").rstrip("-")
        return
    if element.get("contenteditable", "false").lower() != "false":
        for inner in element.iter():
            inner.text = "<VALUE>" if (inner.text or "").strip() else inner.text
            inner.tail = "<VALUE>" if inner is not element and (inner.tail or "").strip() else inner.tail
    for choice in ("checked", "selected"):
        element.attrib.pop(choice, "")
    if (element.text or "").strip():
        if element.tag == "textarea":
            element.text = "<VALUE>"
        elif element.tag in ("script", "style"):
            element.text = _storable(scrubber.scrub(element.text or "", "code"))
    for name, value in [(str(name), str(value)) for name, value in element.items()]:
        if name.startswith("data-") and scrubber.find(name, "code"):
            del element.attrib[name]
        elif value.strip() and (scrubbed := _attribute(element, name, value, scrubber)) != value:
            element.set(name, _storable(scrubbed))


def _attribute(element: etree._Element, name: str, value: str, scrubber: Scrubber) -> str:
    kind = (element.get("type") or "").lower()
    about = f"{element.get('name', '')} {element.get('property', '')}" if name == "content" else name
    if name == "value" and element.tag == "input" and kind not in _CHOICE_INPUTS:
        if kind in _LABELLED_INPUTS:
            return scrubber.scrub(value, "label")
        return "<SECRET>" if kind == "password" or _SECRET_NAME.search(element.get("name", "")) else "<VALUE>"
    if _SECRET_NAME.search(about):
        return "<SECRET>"
    if _PERSON_NAME.search(about):
        return "<PERSON>"
    if name == "srcdoc":
        return scrub_html(value, scrubber)
    if value.startswith("data:"):
        return "data:,"  # an embedded photograph or document cannot be judged
    if name in _PAINTS and _COLOUR.fullmatch(value):
        return value
    if name in _TECHNICAL and _PLAIN_VALUE.fullmatch(value):
        return replace(value, (one for one in scrubber.find(value, "code") if one.sure))
    return scrubber.scrub(value, "label" if name in _READ_BY_PEOPLE else "code")


def _storable(text: str) -> str:
    """Replaces control characters, which lxml reads but refuses to store."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
