"""The plug-ins that every replay has."""

from trodden_runner.replay.loop import Replay
from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.plugins.branches import UntaughtBranches
from trodden_runner.replay.plugins.first_commit import FirstCommit
from trodden_runner.replay.plugins.progress import ProgressEvents
from trodden_runner.replay.plugins.resuming import Resuming
from trodden_runner.replay.plugins.session import LogInSession, SavedSession
from trodden_runner.replay.runtime import Runtime


def standard_replay(runtime: Runtime, session: LogInSession | None = None, *more: Plugin) -> Replay:
    session = session or LogInSession(runtime, SavedSession())
    plugins = [ProgressEvents(runtime), Resuming(runtime), session, UntaughtBranches(runtime), FirstCommit(runtime)]
    return Replay(runtime, [*plugins, *more])
