"""The templates' filters, and the label of each state."""

from datetime import datetime, timedelta

from markupsafe import Markup, escape

from trodden_taskgraph.store.database import now
from trodden_taskgraph.text import template
from trodden_taskgraph.text.control_characters import CONTROL

# Each state has a label, a colour and a symbol, so that no state is shown by colour alone.
STATES = {
    "broken": ("Broken", "bad", "✕"),
    "needs-person": ("Needs you", "ask", "?"),
    "down": ("Site down", "bad", "↓"),
    "drifting": ("Drifting", "warn", "~"),
    "stale": ("Stale", "idle", "○"),
    "new": ("Unproved", "idle", "○"),
    "unseen": ("Not seen", "idle", "○"),
    "healthy": ("Healthy", "good", "✓"),
    "done": ("Done", "good", "✓"),
    "checked": ("Checked", "good", "✓"),
    "repaired": ("Repaired", "warn", "~"),
    "skipped": ("Skipped", "idle", "»"),
    "later": ("Put off", "idle", "»"),
    "not-reached": ("Not reached", "idle", "○"),
    "failed": ("Failed", "bad", "✕"),
    "stopped": ("Stopped", "bad", "✕"),
    "in-doubt": ("In doubt", "bad", "!"),
    "cut-off": ("Cut off", "bad", "!"),
    "running": ("Running", "ask", "•"),
    "done-before": ("Done before", "idle", "✓"),
    "held": ("Held back", "ask", "?"),
    "not-run": ("Not run", "idle", "○"),
    "unknown": ("In doubt", "bad", "!"),
    "paused": ("Paused", "idle", "‖"),
    "due": ("Due", "ask", "•"),
    "merged": ("Passed over", "idle", "»"),
    "candidate": ("To review", "warn", "~"),
    "approved": ("Approved", "good", "✓"),
    "promoted": ("Promoted", "good", "✓"),
    "rejected": ("Rejected", "idle", "✕"),
    "withdrawn": ("Withdrawn", "idle", "✕"),
}
UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))


def sanitize(value: object) -> object:
    return CONTROL.sub("\ufffd", value) if type(value) is str else value


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def percent(part: float, whole: float = 1) -> str:
    """Formats a percentage, rounded down so that it never shows as 100% wrongly."""
    return f"{int(1000 * part / whole + 1e-9) / 10:g}%" if whole else "–"


def duration(time: timedelta) -> str:
    seconds = int(time.total_seconds())
    unit, size = next((one for one in UNITS if seconds >= one[1]), UNITS[-1])
    return count(seconds // size, unit)


def ago(moment: datetime | None) -> Markup:
    if moment is None:
        return Markup("never")
    words = "just now" if now() - moment < timedelta(minutes=1) else f"{duration(now() - moment)} ago"
    exact = moment.astimezone().strftime("%Y-%m-%d %H:%M:%S %Z")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(moment.isoformat("T", "seconds"), exact, words)


def marked(source: str) -> Markup:
    """Renders a step's text as HTML, with its parameters highlighted."""
    return Markup().join(
        escape(sanitize(literal)) + (Markup("<var>{}</var>").format(name) if name else "")
        for literal, name in template.parts(source)
    )


def sentence(text: str) -> Markup:
    """Renders a message as HTML, with the text in backticks as code."""
    parts = str(sanitize(text[:1].upper() + text[1:])).split("`")
    if len(parts) % 2 == 0:
        return escape("`".join(parts))
    return Markup().join(Markup("<code>{}</code>").format(one) if n % 2 else one for n, one in enumerate(parts))


def host(origin: str) -> str:
    return origin.removeprefix("https://")


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"
