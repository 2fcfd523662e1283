"""The commit journal: the one record of each commit that a run or a teaching has sent, or was about to send."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import fields, replace
from datetime import UTC
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, func, insert, select, update

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.store.database import Database, Repository, now
from trodden_taskgraph.store.history.commits import Chain, Commit, CommitResult, Sender
from trodden_taskgraph.store.tables import commits, health, runs, tasks, waits

Verdict = Literal["made", "not-made", "finished"]

_CHAIN_OF_RUN = func.coalesce(runs.c.chain, runs.c.id)
_OPEN = commits.c.state == "open"
_STANDS = (commits.c.state != "replaced") & (commits.c.result != "refused")


def _commit(row: Row[Any]) -> Commit:
    stored = {one.name: getattr(row, one.name) for one in fields(Commit)}
    return replace(Commit(**stored), rounds=tuple(row.rounds), at=row.at.replace(tzinfo=UTC))


def finish(connection: Connection, chain: str) -> None:
    """From now on the chain blocks nothing. What was kept to resume it is dropped."""
    closed: dict[str, Any] = {"state": "finished", "checkpoint": None, "finished_rounds": {}}
    connection.execute(update(commits).filter_by(chain=chain).where(_OPEN).values(closed))


class CommitJournal(Repository):
    """Every change is on the disk by the time its method returns."""

    def __init__(self, database: Database, is_running: Callable[[str], bool]) -> None:
        super().__init__(database)
        self._is_running = is_running

    def add(self, sender: Sender, commit: Commit) -> int:
        """Stores a commit that is about to be sent. Returns its id."""
        row = vars(sender) | {name: value for name, value in vars(commit).items() if name != "id"}
        with self._database.transaction(write=True) as connection:
            if sender.task_id and not connection.scalar(select(tasks.c.id).filter_by(id=sender.task_id)):
                return 0  # the task was deleted meanwhile, and its journal with it
            added = connection.execute(insert(commits).values(**row, state="open").returning(commits.c.id))
            return int(added.scalar_one())

    def withdraw(self, commit_id: int) -> None:
        """Removes a commit that never left the browser."""
        self._write(delete(commits).filter_by(id=commit_id))

    def set_result(
        self,
        commit_id: int,
        result: CommitResult,
        checkpoint: dict[str, Any] | None = None,
        replaces: Collection[int] = (),
    ) -> None:
        """`replaces` are earlier commits that this one was sent in place of, at the user's word."""
        change = update(commits).filter_by(id=commit_id).values(result=result, checkpoint=checkpoint)
        with self._database.transaction(write=True) as connection:
            chain = connection.scalar(change.returning(commits.c.chain))
            if replaces:
                connection.execute(update(commits).where(commits.c.id.in_(replaces), _OPEN).values(state="replaced"))
            if result == "accepted":  # a long loop would otherwise store all that it has read once for each round
                older = (commits.c.id < commit_id) & commits.c.checkpoint.is_not(None)
                connection.execute(update(commits).filter_by(chain=chain).where(older).values(checkpoint=None))

    def finish_round(self, chain: str, key: str, outputs: Any) -> None:
        """Notes that a round of a loop, or a call, has ended well. A later run of the chain skips it."""
        latest = select(commits).filter_by(chain=chain).where(_STANDS).order_by(commits.c.id.desc()).limit(1)
        with self._database.transaction(write=True) as connection:
            if row := connection.execute(latest).first():
                rounds = row.finished_rounds | {key: outputs}
                connection.execute(update(commits).filter_by(id=row.id).values(finished_rounds=rounds))

    def finish(self, chain: str) -> None:
        with self._database.transaction(write=True) as connection:
            finish(connection, chain)

    def sent_by(self, run_id: str) -> list[Commit]:
        return list(map(_commit, self._rows(select(commits).filter_by(run_id=run_id).order_by(commits.c.id))))

    def chain_of(self, run_id: str | None) -> Chain:
        """The chain of a run or a teaching. One that is not on record has sent nothing."""
        with self._database.transaction() as connection:
            return self._chain_of(connection, run_id or "")

    def unfinished(self, name: str | None = None, alive: Collection[str] | None = None) -> list[Chain]:
        """The chains that have commits and did not finish: all of them, or those of one task or teaching.

        A page gives the runs that are `alive`, since making sure of each one takes a moment.
        """
        named = [func.coalesce(tasks.c.name, commits.c.teaching) == name] if name else []
        with self._database.transaction() as connection:
            return self._chains(connection, _OPEN, *named, alive=alive)

    def rivals(self, task_id: int, job: str, ignored: Collection[str] = ()) -> list[Chain]:
        """A job's chains that are unfinished or running, oldest first. Those of the `ignored` runs are left out."""
        with self._database.transaction() as connection:
            return self._rivals(connection, task_id, job, ignored)

    def claim(self, sender: Sender, version: int, expected: Sequence[Chain] | None, ignored: Collection[str]) -> bool:
        """Starts a run, unless the job's rivals are no longer the `expected` ones.

        The check and the start share one write lock, so only one of several processes can succeed. The caller must
        already hold `Home.running`.
        """
        assert sender.task_id
        run = {"id": sender.run_id, "task_id": sender.task_id, "job": sender.job, "chain": sender.chain}
        with self._database.transaction(write=True) as connection:
            if expected is not None and self._rivals(connection, sender.task_id, sender.job, ignored) != list(expected):
                return False
            connection.execute(insert(runs).values(**run, version=version, dry_run=False, started_at=now()))
        return True

    def settle(self, run_id: str, verdict: Verdict, url: str = "") -> Chain:
        """Stores a person's word on a chain, and returns the chain. `url` is the page that the commit led to."""
        with self._database.transaction(write=True) as connection:
            chain = self._chain_of(connection, run_id)
            if chain.running:
                raise BadInput("That run is still going. Wait for it to end, or stop it, before you settle it.")
            commit = chain.in_doubt
            if chain.status in ("done", "unsent") or (commit is None and verdict != "finished"):
                raise BadInput("That run has no commit in doubt. `trodden settle` lists those that have.")
            made = verdict != "not-made"
            if commit:
                checkpoint = commit.checkpoint and commit.checkpoint | ({"url": url} if url else {})
                said = {"result": "accepted" if made else "refused", "settled": True, "checkpoint": checkpoint}
                connection.execute(update(commits).filter_by(id=commit.id).values(said))
            if verdict == "finished" or (made and commit == chain.commits[-1] and commit.remaining == "nothing"):
                finish(connection, chain.id)
                its_runs = select(runs.c.id).filter_by(job=chain.job).filter_by(chain=chain.id)
                connection.execute(delete(waits).where(waits.c.run_id.in_(its_runs)))
            # Whatever else may need a person is listed by itself, or shows at the next run.
            its_task = health.c.task_id.in_(select(runs.c.task_id).filter_by(id=chain.id))
            doubted = update(health).where(its_task).filter_by(condition="needs-person")
            connection.execute(doubted.values(condition=None, detail=""))
            return self._chain_of(connection, chain.id)

    def _chain_of(self, connection: Connection, run_id: str) -> Chain:
        run = connection.execute(select(runs).filter_by(id=run_id)).first()
        chain = (run and run.chain) or run_id
        if found := self._chains(connection, commits.c.chain == chain):
            return found[0]
        return Chain(chain, finished=run is not None and run.status == "done")

    def _chains(
        self, connection: Connection, *conditions: ColumnElement[bool], alive: Collection[str] | None = None
    ) -> list[Chain]:
        query = select(commits, tasks.c.name).select_from(commits.outerjoin(tasks)).where(_STANDS, *conditions)
        grouped = defaultdict[str, list[Row[Any]]](list)
        for row in connection.execute(query.order_by(commits.c.id)):
            grouped[row.chain].append(row)
        chains = []
        for chain, rows in grouped.items():
            last = rows[-1]
            # A run that resumes a chain belongs to it before it has sent anything.
            unended = select(runs.c.id).filter_by(task_id=last.task_id, job=last.job, chain=chain, status=None)
            senders = [last.run_id] if last.teaching else connection.scalars(unended).all()
            finished = last.state == "finished"
            running = not finished and any(self._is_running(one) if alive is None else one in alive for one in senders)
            sent = tuple(map(_commit, rows))
            chains.append(
                Chain(chain, last.name or last.teaching, last.job, bool(last.teaching), sent, finished, running)
            )
        return chains

    def _rivals(self, connection: Connection, task_id: int, job: str, ignored: Collection[str]) -> list[Chain]:
        of_job = select(runs.c.id, _CHAIN_OF_RUN.label("chain")).filter_by(task_id=task_id, job=job, dry_run=False)
        apart = {run.chain for run in connection.execute(of_job) if run.id in ignored} if ignored else set()
        conditions = (commits.c.task_id == task_id, commits.c.job == job, _OPEN, commits.c.chain.not_in(apart))
        chains = {one.id: one for one in self._chains(connection, *conditions)}
        for run in connection.execute(of_job.filter_by(status=None)).all():
            if run.chain not in apart and run.chain not in chains and self._is_running(run.id):
                chains[run.chain] = Chain(run.chain, job=job, running=True)
        return list(chains.values())
