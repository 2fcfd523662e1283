"""The schema. Changing it takes a migration, and a new `REVISION`."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    DateTime,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    false,
)

REVISION = "0011"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _task() -> Column[int]:
    return Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True)


tasks = Table(
    "tasks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", String(200), nullable=False, unique=True),
    Column("head", Integer, nullable=False),
)

# Deleted ids are never reused, since a run under way or an open page may still hold one.
deleted_tasks = Table("deleted_tasks", metadata, Column("id", Integer, primary_key=True))
# A version's document names its steps and variants by hash; tasks share those rows.
versions = Table(
    "versions",
    metadata,
    _task(),
    Column("number", Integer, primary_key=True),
    Column("id", String(32), nullable=False),
    Column("document", JSON, nullable=False),
    Column("note", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)

steps = Table("steps", metadata, Column("id", String(32), primary_key=True), Column("document", JSON, nullable=False))

variants = Table(
    "variants", metadata, Column("id", String(32), primary_key=True), Column("document", JSON, nullable=False)
)

# The task graph's edges: which variant performs which step, from which page of which site.
standings = Table(
    "standings",
    metadata,
    Column("step_id", String(32), ForeignKey("steps.id", ondelete="CASCADE"), primary_key=True),
    Column("origin", String(300), primary_key=True),
    Column("variant_id", String(32), ForeignKey("variants.id", ondelete="CASCADE"), primary_key=True),
    Column("page", Text, nullable=False),
    Column("status", String(16), nullable=False),
    Column("updated_at", DateTime(timezone=True), nullable=False),
)

# The tables below never leave this machine, except for the outbox.
defaults = Table(
    "defaults",
    metadata,
    _task(),
    Column("name", String(64), primary_key=True),
    Column("value", Text, nullable=False),
    Column("chosen", Boolean, nullable=False, server_default="0"),  # set by the user, and not merely taught
)

consents = Table("consents", metadata, _task(), Column("scope", String(32), primary_key=True))

runs = Table(
    "runs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False),
    Column("version", Integer, nullable=False),
    Column("job", String(32), nullable=False),  # a hash of the site and the values, secrets left out
    Column("dry_run", Boolean, nullable=False),
    Column("started_at", DateTime(timezone=True), nullable=False),
    Column("finished_at", DateTime(timezone=True)),
    Column("status", String(16)),
    Column("error", JSON),
    Column("checking", Boolean, nullable=False, server_default="0"),  # a validation run
    Column("repaired", Integer, nullable=False, server_default="0"),  # how many steps
    Column("broke", Boolean, nullable=False, server_default="0"),  # it stopped because the site has changed
    Column("counted", Boolean, nullable=False, server_default="0"),  # in the tallies
    Column("chain", String(32)),  # the id of the first run that it continues, or its own; null if it cannot commit
    Index("ix_runs_task_id", "task_id", "started_at"),
    Index("ix_runs_job", "task_id", "job", "started_at"),
)

# What a run was given, read, sent and was answered, with no secret in it.
run_details = Table(
    "run_details",
    metadata,
    Column("run_id", String(32), ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("document", JSON, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", String(32), ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("step", Integer, nullable=False),
    Column("variant_id", String(32)),
    Column("result", String(32), nullable=False),
    Column("evidence", JSON, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
)

# The commit journal.
commits = Table(
    "commits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", String(32), nullable=False, index=True),  # of a run or a teaching
    Column("chain", String(32), nullable=False, index=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE")),
    Column("job", String(32), nullable=False),
    Column("teaching", String(200)),  # its name; a teaching has no task yet
    Column("teaching_id", Integer, ForeignKey("teachings.id", ondelete="CASCADE"), index=True),
    Column("step", Integer, nullable=False),
    Column("what", Text, nullable=False),
    Column("rounds", JSON, nullable=False),
    Column("remaining", String(16), nullable=False),
    Column("result", String(16), nullable=False),
    Column("settled", Boolean, nullable=False),
    Column("state", String(16), nullable=False),  # "open", "finished" with its chain, or "replaced" by sending it again
    Column("checkpoint", JSON(none_as_null=True)),
    Column("finished_rounds", JSON, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    Index("ix_commits_job", "task_id", "job", "state"),
    Index("ix_commits_state", "state"),
    sqlite_autoincrement=True,
)

links = Table("links", metadata, _task(), Column("document", JSON, nullable=False))

offers = Table(
    "offers",
    metadata,
    _task(),
    Column("rank", Integer, primary_key=True),
    Column("origin", String(300), nullable=False),
    Column("step_id", String(32), nullable=False, index=True),
    Column("document", JSON, nullable=False),
)

outbox = Table(
    "outbox",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False),
    Column("hub", Text, nullable=False),
    Column("document", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)

privacy_rules = Table(
    "terms", metadata, Column("term", String(200), primary_key=True), Column("rule", String(8), nullable=False)
)

typed = Table(
    "typed",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("name", String(64), nullable=False),
    Column("value", Text, nullable=False),
)

task_profiles = Table("task_profiles", metadata, _task(), Column("profile", String(64), nullable=False))

# The sites to which a watcher must not send a password.
blocked_logins = Table(
    "untouchable", metadata, Column("origin", String(300), primary_key=True), Column("why", String(16), nullable=False)
)

spent_codes = Table(
    "spent_codes", metadata, Column("account", String(400), primary_key=True), Column("period", Integer, nullable=False)
)

checks = Table(
    "checks",
    metadata,
    _task(),
    Column("state", String(16), nullable=False),
    Column("detail", Text, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("due", DateTime(timezone=True), nullable=False),
    Column("failures", Integer, nullable=False),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("channel", String(32), nullable=False),
    Column("kind", String(16), nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
)

descriptions = Table("abouts", metadata, _task(), Column("document", JSON, nullable=False))

# What search derives from a task, so that it need not unfold every version. Any row can be made again.
cards = Table(
    "cards",
    metadata,
    _task(),
    Column("stamp", String(32), nullable=False),
    Column("origin", String(300), nullable=False),
    Column("words", Text, nullable=False),
    Column("key_words", Text, nullable=False),
    Column("vector", LargeBinary),
)

# Which tasks a workflow was induced from, and what each of those was at the time.
inductions = Table("inductions", metadata, _task(), Column("scope", String(32), nullable=False))

workflow_sources = Table(
    "workflow_sources",
    metadata,
    _task(),
    Column("source_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True, index=True),
)

teachings = Table(
    "teachings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("status", String(16), nullable=False),
    Column("document", JSON, nullable=False),
    Column("updated_at", DateTime(timezone=True), nullable=False),
    sqlite_autoincrement=True,
)

turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("teaching_id", Integer, ForeignKey("teachings.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("document", JSON, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
)

# What runs and checks have found, summed up so that the overview need not read them.
health = Table(
    "healths",
    metadata,
    _task(),
    Column("origin", String(300), nullable=False),
    Column("condition", String(16)),  # null until a run or check has reported one
    Column("detail", Text, nullable=False, server_default=""),
    Column("seen_at", DateTime(timezone=True), nullable=False),  # or when it was taught
    Column("runs", Integer, nullable=False, server_default="0"),
    Column("done", Integer, nullable=False, server_default="0"),
)

tallies = Table(
    "tallies",
    metadata,
    Column("day", Date, primary_key=True),
    Column("runs", Integer, nullable=False),
    Column("done", Integer, nullable=False),
)

# How each of a task's repairs came about, and what its user thinks of it.
repairs = Table(
    "repairs",
    metadata,
    _task(),
    Column("id", String(32), primary_key=True),
    Column("step_id", String(32), nullable=False),
    Column("source", String(16), nullable=False),
    Column("reason", Text, nullable=False),
    Column("confidence", Float),  # only earlier releases wrote it
    Column("run_id", String(32)),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("verdict", String(16)),
    Column("variant", JSON(none_as_null=True)),  # kept for a rejected repair, which may be in no version
)

# Runs that ended because they needed a person, with what it takes to start them again.
waits = Table(
    "waits",
    metadata,
    _task(),
    Column("job", String(32), primary_key=True),
    Column("run_id", String(32), ForeignKey("runs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("given", JSON, nullable=False),
)

# The questions of runs that are waiting for an answer in another process.
questions = Table(
    "questions",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("document", JSON, nullable=False),
    Column("picture", LargeBinary),
    Column("answer", Integer),
)

# The predictor's examples. Each belongs to a task's run or to a teaching, and is deleted with it.
examples = Table(
    "examples",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), index=True),
    Column("teaching_id", Integer, ForeignKey("teachings.id", ondelete="CASCADE"), index=True),
    Column("episode", String(32), nullable=False),
    Column("site", String(300), nullable=False),
    Column("number", Integer, nullable=False),
    Column("step_id", String(32), nullable=False),
    Column("signs", JSON, nullable=False),
    Column("words", JSON, nullable=False),
    Column("picture", LargeBinary, nullable=False),
    Column("risk", Float, nullable=False),
    Column("response", String(16), nullable=False),
    Column("seconds", Float, nullable=False),
    Column("by_hand", Integer, nullable=False),
    Column("outcome", String(16), nullable=False),
    Column("attended", Boolean, nullable=False, index=True),  # a person answered something in its episode
)

downloads = Table(
    "downloads",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False),
    Column("asked", String(32), nullable=False),  # a hash of the values that picked the file
    Column("content", String(64), nullable=False),
    Column("path", Text, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    Index("ix_downloads_asked", "task_id", "asked"),
    Index("ix_downloads_content", "task_id", "content"),
)

batch_rows = Table(
    "batch_rows",
    metadata,
    Column("run_id", String(32), primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("batch", String(32), nullable=False),  # a hash of its label and its site
    Column("marks", JSON, nullable=False),  # a hash of each value: a row is known by them, not by its file or line
    Column("at", DateTime(timezone=True), nullable=False),
    Column("outputs", JSON(none_as_null=True)),  # set once it is known to be done
    Column("file", Text, nullable=False, server_default=""),
    Column("scope", String(32), nullable=False, server_default=""),
    Column("seen", Integer, nullable=False, server_default="0"),
    Column("former", JSON, nullable=False, server_default="[]"),
    Column("skipped", Boolean, nullable=False, server_default=false()),
    Column("loose", JSON, nullable=False, server_default="{}"),
)

batch_files = Table(
    "batch_files",
    metadata,
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), primary_key=True),
    Column("batch", String(32), primary_key=True),
    Column("file", Text, primary_key=True),
    Column("scope", String(32), primary_key=True),
    Column("reading", Integer, nullable=False),
    Column("day", Date, nullable=False),
    Column("at", DateTime(timezone=True), nullable=False),
    Column("waiting", JSON, nullable=False),
    Column("finished", Boolean, nullable=False),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", String(200), primary_key=True),
    Column("task_id", Integer, ForeignKey("tasks.id", ondelete="CASCADE"), nullable=False),
    Column("cron", String(200), nullable=False),
    Column("zone", String(64), nullable=False),
    Column("orders", JSON, nullable=False),
    Column("since", DateTime(timezone=True), nullable=False),  # every run due by then is in `occurrences`
    Column("paused", Boolean, nullable=False, server_default="0"),
)

occurrences = Table(
    "occurrences",
    metadata,
    Column("schedule", String(200), ForeignKey("schedules.name", ondelete="CASCADE"), primary_key=True),
    Column("due", DateTime(timezone=True), primary_key=True),
    Column("status", String(16), nullable=False, index=True),
    Column("run_id", String(32)),
    Column("tries", Integer, nullable=False),
    Column("not_before", DateTime(timezone=True)),
    Column("lines", JSON, nullable=False),
    Column("told", Boolean, nullable=False, index=True),
)
