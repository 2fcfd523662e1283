"""Names and saves downloads, checks their type, and recognizes files that were fetched before."""

import hashlib
import json
import re
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from trodden_runner.overwriting import RESULT, digest, reserve
from trodden_runner.result import Download
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.stops import Stop
from trodden_taskgraph.store.history.downloads import Downloads, Saved
from trodden_taskgraph.text import template

BUILT_IN = ("task", "today", "file", "ext")
# File types that have a signature, each with the types that `filetype` may report for it.
SIGNED = {
    **{kind: (kind,) for kind in ("pdf", "png", "gif", "gz", "rtf")},
    **dict.fromkeys(("jpg", "jpeg"), ("jpg",)),
    **dict.fromkeys(("zip", "xlsx", "docx", "ods", "odt"), ("zip", "xlsx", "docx", "pptx", "ods", "odt", "epub")),
}
# Sites do export tables as HTML under the name of a spreadsheet or a document.
MAY_BE_HTML = ("html", "htm", "xhtml", "xls", "doc")
PDF_TAIL = 65_536  # bytes in which a PDF's end mark is looked for, since some sites pad their files
_HTML = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body)\b", re.I)


def type_of(name: str) -> str:
    suffix = PurePosixPath(name).suffix[1:].lower()
    return suffix if re.fullmatch(r"(?=.*[a-z])[a-z0-9]{1,8}", suffix) else ""


def check_template(source: str, names: Collection[str]) -> None:
    known = {*names, *BUILT_IN}
    used = re.findall(r"\{([^{}]*)\}", source.replace("{{", "").replace("}}", ""))
    if unknown := set(used) - known:
        raise BadInput(f"--save-as cannot fill {{{min(unknown)}}}. It can fill: {', '.join(sorted(known))}.")
    if re.match(r"[/\\~]|[A-Za-z]:", source) or ".." in re.split(r"[/\\]", source):
        raise BadInput("--save-as names a file inside the folder of --downloads. Give the folder there.")


def _safe_name(text: str) -> str:
    """The text as part of a file name, so that a site cannot choose the folder."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text).encode()[:150].decode(errors="ignore")


def _why_invalid(path: Path, expected: str, named: str) -> str | None:
    import filetype

    with path.open("rb") as file:
        head = file.read(8192)
        file.seek(max(path.stat().st_size - PDF_TAIL, 0))
        tail = file.read()
    kind = expected or named
    if not head:
        return "an empty file"
    if _HTML.match(head) and kind and kind not in MAY_BE_HTML:
        return f"a web page in place of a {kind.upper()} file"
    actual = "pdf" if b"%PDF-" in head[:1024] else filetype.guess_extension(head)
    if kind == actual == "pdf" and b"%%EOF" not in tail:
        return "a PDF that is cut short"
    if kind in SIGNED:
        return None if actual in SIGNED[kind] else f"a file that is no {kind.upper()}"
    if expected and named and named != expected:
        return f"a {named.upper()} file in place of a {expected.upper()} file"
    return None


@dataclass(frozen=True)
class WantedFile:
    """One file, before it is fetched."""

    picks: Mapping[str, str]  # the values that say which file it is; none if it is just "the latest"
    step: int
    labels: Mapping[str, str]  # for its name
    file_type: str = ""

    @property
    def key(self) -> str:
        return hashlib.sha256(json.dumps([self.step, self.picks], sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class DownloadFolder:
    folder: Path
    save_as: str = ""
    labels: Mapping[str, str] = field(default_factory=dict)
    ledger: Downloads | None = None
    task_id: int = 0
    skip_existing: bool = False  # the user says that the same values always give the same file

    def _path_for(self, wanted: WantedFile, suggested: str) -> Path:
        kind = type_of(suggested)
        stem = _safe_name(suggested[: -len(kind) - 1] if kind else suggested).strip(". ") or "download"
        kind = kind or wanted.file_type
        labels = {"file": stem, "ext": kind, **self.labels, **wanted.labels}
        name = template.render(self.save_as, labels, _safe_name) if self.save_as else stem
        parts = [part.strip(". ") or "_" for part in re.split(r"[/\\]", name)]
        parts[-1] += f".{kind}" * bool(kind and type_of(parts[-1]) != kind)
        return self.folder.joinpath(*parts)

    def fetched(self, wanted: WantedFile) -> Download | None:
        """The earlier download for these values, if it is still there under its name."""
        if not (self.ledger and self.skip_existing and wanted.picks):
            return None
        uses_sites_name = not self.save_as or "file" in template.names(self.save_as)
        for one in self.ledger.find(self.task_id, asked=wanted.key):
            wish = self._path_for(wanted, one.path.name)
            if (one.path.parent == wish.parent if uses_sites_name else one.path == wish) and one.path.is_file():
                # One that was flagged may be the wrong file, and the site may have the right one by now.
                equal = self._with_content(one.content)
                return Download(str(one.path), "already-fetched") if equal[-1].asked == wanted.key else None
        return None

    async def fetch(self, wanted: WantedFile, save: Callable[[Path], Awaitable[str]]) -> Download:
        self.folder.mkdir(parents=True, exist_ok=True)
        part = self.folder / f".trodden-{secrets.token_hex(8)}.part"
        try:
            suggested = await save(part)
            if objection := _why_invalid(part, wanted.file_type, type_of(suggested)):
                raise Stop("bad-download", f"{objection}, which was not kept")
            return self._keep(wanted, part, self._path_for(wanted, suggested))
        finally:
            part.unlink(missing_ok=True)

    def _with_content(self, content: str) -> list[Saved]:
        found = self.ledger.find(self.task_id, content=content) if self.ledger else []
        return [one for one in found if one.asked != RESULT]

    def _move_old_version_aside(self, wanted: WantedFile, wish: Path) -> None:
        """A name that the user chose must hold the newest file. The one before it is kept, under its date."""
        if not (self.ledger and self.save_as and wish.is_file()):
            return
        for old in self.ledger.find(self.task_id, asked=wanted.key, content=digest(wish), path=str(wish))[:1]:
            wish.replace(reserve(wish.with_stem(f"{wish.stem} ({old.at.astimezone():%Y-%m-%d})")))

    def _keep(self, wanted: WantedFile, part: Path, wish: Path) -> Download:
        content = digest(part)
        equal = self._with_content(content)
        numbered = (one.path for one in equal if one.path.parent == wish.parent)
        places = (wish, *(one for one in numbered if one.stem.startswith(f"{wish.stem} (")))
        there = next((one for one in places if one.is_file() and digest(one) == content), None)
        if there is None:
            self._move_old_version_aside(wanted, wish)
        path = there or part.replace(reserve(wish))
        asked_before = bool(wanted.picks) and any(one.asked == wanted.key for one in equal)
        if self.ledger and not (there and asked_before):
            self.ledger.add(self.task_id, wanted.key, content, path)
        if equal and not asked_before:
            return Download(str(path), "identical", str(equal[0].path))
        if equal and equal[-1].asked != wanted.key:
            return Download(str(path), "identical", str(equal[-1].path))
        return Download(str(path), "already-fetched" if there else "new")
