"""A person's verdict on a commit whose result is unknown. Nothing that a model can call may lead here."""

from trodden_runner.replay.checkpoints import resembles_get_commit
from trodden_runner.runs.doubts import advice, describe
from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.site import origin_of, web_address
from trodden_taskgraph.store.history.commits import Chain
from trodden_taskgraph.store.history.journal import Verdict
from trodden_taskgraph.store.home import Home

VERDICTS: tuple[Verdict, ...] = ("made", "not-made", "finished")


def settle(home: Home, run_id: str, verdict: Verdict, url: str = "") -> Chain:
    """`url` is the page that the commit led to. Returns the run's chain as it is afterwards."""
    if url:
        _check_url(home, home.journal.chain_of(run_id), url := web_address(url))
    return home.journal.settle(run_id, verdict, url)


def _check_url(home: Home, chain: Chain, url: str) -> None:
    if chain.is_teaching or not (checkpoint := chain.in_doubt and chain.in_doubt.checkpoint):
        raise BadInput("That run cannot be resumed, so a URL is of no use. Leave it out.")
    if origin_of(url) not in map(origin_of, checkpoint["origins"].values()):
        raise BadInput(f"That URL is not on the run's site, {checkpoint['origins']['main']}.")
    if resembles_get_commit(home.tasks.get(chain.name).version, url):
        raise BadInput("That URL has the path of one of the task's commits, so opening it could send that again.")


def consequence(chain: Chain) -> str:
    if chain.status == "done":
        return "Settled. It counts as finished: a batch passes over its row, and the same values start a new run."
    if chain.status == "unsent":
        return "Settled. Nothing of it was committed, so it can be run again."
    if chain.is_teaching:
        return "Settled. `trodden record --resume` goes on with that teaching."
    if not chain.repeatable:
        return "Settled. Run it with the same values and --resume; it skips the rounds and calls that are done."
    return f"Settled. {describe(chain)}\n{advice(chain)}"
