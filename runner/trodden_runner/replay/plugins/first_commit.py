"""Sends a commit that was held back while it was taught only if a person is there to confirm its result."""

from trodden_runner.replay.plugin import Plugin
from trodden_runner.replay.state import StepState
from trodden_taskgraph.contract.held import is_unconfirmed
from trodden_taskgraph.stops import Stop

NEVER_SENT = "a commit that was taught without being sent, so a person must confirm the site's reply to it"


class FirstCommit(Plugin):
    def check_action(self, state: StepState) -> Stop | None:
        # Only an answer shows that somebody is there: a question on the dashboard may wait in vain.
        return Stop("left-to-person", NEVER_SENT) if is_unconfirmed(state.node) and not state.help.allowed else None
