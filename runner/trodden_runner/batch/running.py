"""Runs a task for each row that has not been sent yet."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from trodden_runner.batch import held_rows, keys, rows
from trodden_runner.batch.ledger import Ledger
from trodden_runner.batch.matching import Answers, Matches
from trodden_runner.batch.pace import Pace
from trodden_runner.batch.results import BatchResult, RowResult, RowStatus
from trodden_runner.batch.rows import Row
from trodden_runner.browser.pool import Browsers
from trodden_runner.ports import Person, Unattended
from trodden_runner.result import Failure, Result
from trodden_runner.runs.doubts import SETTLE, advice, describe
from trodden_runner.runs.kept_session import KeptSession
from trodden_runner.runs.plan import gather_values, set_up
from trodden_runner.runs.request import Request
from trodden_runner.runs.run import Kept, run_task
from trodden_taskgraph.contract.held import how_to_confirm, unconfirmed_steps
from trodden_taskgraph.editing import structure
from trodden_taskgraph.errors import BadInput, BrowserError
from trodden_taskgraph.format.base import names_in
from trodden_taskgraph.logins import log_ins
from trodden_taskgraph.stops import LOST
from trodden_taskgraph.store.history.batches import Entry
from trodden_taskgraph.store.history.commits import Chain
from trodden_taskgraph.store.home import Home

log = logging.getLogger("trodden.batch")

MOST_ALIKE = 3  # failures in a row, after which the fault is taken for the site's or the task's
OWN_FAULTS = ("value-not-accepted", "site-refused", "untaught-branch", "bad-input")  # these are about one row's values


@dataclass(frozen=True)
class Plan:
    reading: rows.Reading
    label: str = ""  # rows that were sent under another count as new
    parallel: int = 1
    settled: Collection[int] = ()  # rows of unknown result that the user has found on the site
    periods: Collection[str] = ()  # rows that were sent from a file not named for these count as new
    key: Sequence[str] = ()  # the columns that tell which record a row is
    log_in_each_row: bool = False
    answers: Answers = field(default_factory=Answers)


def _how_to_settle(row: Row, chain: Chain) -> str:
    """One remedy for each thing that the user may find on the site."""
    if chain.running or chain.is_teaching:
        return advice(chain)
    settle = f"{SETTLE} {chain.name} {chain.short_id}"
    whole = f"Look at the site. If the whole row is there, add --settled {row.number}."
    if chain.status != "unknown" or not (commit := chain.in_doubt):
        return f"{whole} If it is not, add --resume to go on after what was sent."
    if len(chain.commits) == 1 and commit.remaining != "commits":
        return f"{whole} If it is not, run {settle} --not-made`."
    return (
        f"{whole} If it is not, say whether the last commit was made, with {settle} --made` or `--not-made`, "
        "and then add --resume."
    )


class Batch:
    def __init__(self, home: Home, request: Request, plan: Plan, attached: bool = False) -> None:
        """Reads and checks all the rows."""
        if request.resume and (request.again or request.dry_run):
            raise BadInput("--resume goes on after a commit, so it does not go with --again or --dry-run.")
        self._home, self._request, self._plan = home, request, plan
        self._runs: set[str] = set()  # of its rows. Two equal rows are both meant, so neither blocks the other
        self._setup = setup = set_up(home, replace(request, labels={"row": ""}), attached)
        self._task = task = setup.task
        self.rows = rows.read(task, plan.reading, request.params, request.today, setup.profile.optional, plan.key)
        key = keys.read(task, plan.reading, plan.key, self.rows, request.params)
        self._ledger = Ledger(home, setup, plan.reading.source, self.rows, key, plan.label, attached)
        self._answers = self._checked_answers()
        self._results: dict[int, RowResult] = {}
        self.pace = Pace(0)
        self._streak: list[Failure] = []
        self._halt: Failure | None = None

    @property
    def result(self) -> BatchResult:
        """The results so far."""
        results = [self._results.get(row.number) or self._of(row, "not-run") for row in self.rows]
        return BatchResult(self._task.name, self._home.tasks.get(self._task.name).number, results, self._halt)

    def preview(self) -> BatchResult:
        """The rows as they were understood, and which of them have been sent before."""
        self._load()
        self._unsent(self._ledger.match(self._answers))
        return self.result

    async def run(
        self, browsers: Browsers, tell: Callable[[RowResult], object] = lambda _: None, person: Person | None = None
    ) -> BatchResult:
        """`person` takes the place of the request's own."""
        if person:
            self._request = replace(self._request, person=person)
            self._setup = replace(self._setup, request=replace(self._setup.request, person=person))
        with self._home.alone(f"batch-{self._task.id}", f"batch of '{self._task.name}'"):
            self._load()
            asked = Unattended() if self._request.dry_run else self._request.person
            matches = await held_rows.ask(self._ledger, asked, self._answers)
            queue = deque(self._unsent(matches))
            for note in held_rows.idle_answers(self._plan.answers, matches):
                log.warning(note)
            self.pace = Pace(len(queue))
            if not self._request.dry_run:
                self._ledger.begin(matches)
            for result in self._results.values():
                tell(result)
            request = await self._with_secrets(queue[0][0]) if queue else self._request

            # Rows that run at the same time must not share a session on the server.
            wanted = not self._plan.log_in_each_row
            sessions = [KeptSession(self._task.version, wanted) for _ in range(self._plan.parallel)]

            async def work(request: Request, session: KeptSession, most: int) -> None:
                for _ in range(most):
                    if queue and not self._halt:
                        tell(await self._run(browsers, session, request, *queue.popleft()))

            # The first goes alone: it may log in or repair for all the others, and only it may ask.
            await work(request, sessions[0], 1)
            stopped = not request.dry_run and any(one.error for one in self._results.values())
            if queue and stopped and unconfirmed_steps(self._home.tasks.get(self._task.name).version):
                why = f"Nobody has confirmed its commit, so the rest were not tried. {how_to_confirm(self._task.name)}"
                self._halt = self._halt or Failure("left-to-person", why)
            try:
                async with asyncio.TaskGroup() as group:
                    for session in sessions:
                        group.create_task(work(replace(request, person=Unattended()), session, len(queue)))
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None
            if not (structure.commits(self._task.version) or self._halt or request.dry_run):
                self._ledger.clear()  # reading again does no harm, and gives news
            if not request.dry_run and self.result.ok:
                self._ledger.finish()
        return self.result

    def _checked_answers(self) -> Answers:
        answers, numbers = self._plan.answers, {row.number for row in self.rows}
        if both := answers.send & answers.skip:
            raise BadInput(f"Row {min(both)} is to be both sent and skipped. Name it in one of --send and --skip.")
        if stray := (answers.send | answers.skip) - numbers:
            raise BadInput(f"The file has no row {min(stray)} to send or skip. Check its number.")
        if not structure.commits(self._task.version):
            return Answers(send=numbers)  # reading a row again does no harm
        return replace(answers, settled=set(self._plan.settled))

    def _load(self) -> None:
        self._results.clear()
        self._ledger.load(() if self._plan.label else self._plan.periods)

    def _of(self, row: Row, status: RowStatus, result: Result | None = None) -> RowResult:
        secrets = {one.name for one in self._task.version.secrets}
        plain = RowResult(row.number, status, {name: one for name, one in row.values.items() if name not in secrets})
        if result is None:
            return plain
        plain = replace(plain, error=result.error, repairs=result.repairs)
        return replace(plain, outputs=result.outputs, downloads=result.downloads, lists=result.lists)

    def _in_doubt(self, row: Row, chain: Chain, cause: Failure) -> RowResult:
        said = [line for line in cause.message.splitlines() if SETTLE not in line or "--url" in line]
        said.append(_how_to_settle(row, chain))
        return replace(self._of(row, "unknown"), error=replace(cause, message="\n".join(said)))

    def _unsent(self, matches: Matches) -> list[tuple[Row, Entry | None]]:
        """The rows to run, each with its ledger entry if it has been begun before. The others get their results."""
        earlier = matches.sent
        request, journal, unsent = self._request, self._home.journal, list[tuple[Row, Entry | None]]()
        if stray := set(self._plan.settled) - earlier.keys():
            raise BadInput(f"Row {min(stray)} has not been sent, so it cannot be settled. Check its number.")
        self._runs.update(entry.run_id for entry in earlier.values())
        for row in self.rows:
            if hold := matches.held.get(row.number):
                error = held_rows.failure(self._ledger, row.number, hold)
                self._results[row.number] = replace(self._of(row, "held"), error=error)
                continue
            if (entry := earlier.get(row.number)) is None:
                unsent.append((row, None))
                continue
            chain = journal.chain_of(entry.run_id) if entry.outputs is None else None
            if chain and row.number in self._plan.settled:
                if not request.dry_run:
                    journal.settle(chain.id, "finished")
                chain = None
            if chain is None or (chain.all_made and not request.resume):
                before = replace(self._of(row, "done-before"), outputs=entry.outputs or {})
                self._results[row.number] = self._of(row, "skipped") if entry.skipped else before
            elif request.again or (request.resume and chain.status == "unfinished"):
                unsent.append((row, entry))
            else:
                self._results[row.number] = self._in_doubt(row, chain, Failure("result-unknown", describe(chain)))
        return unsent

    async def _with_secrets(self, first: Row) -> Request:
        """The request with its secrets, which are looked up or asked for once for all the rows."""
        request, task, setup = self._request, self._task, self._setup
        secrets = {one.name for one in task.version.secrets}
        optional = setup.profile.optional | {one.name for one in task.version.parameters} - secrets
        asked = replace(setup.request, params={**request.params, **first.values}, exposed=lambda _: None)
        found = await gather_values(self._home, replace(setup, request=asked), optional)
        for name in secrets & request.params.keys():
            request.exposed(name)
        shared = {name: found[name] for name in secrets & found.keys() - first.values.keys()}
        return replace(request, params={**request.params, **shared}, exposed=lambda _: None)

    async def _run(
        self, browsers: Browsers, session: KeptSession, request: Request, row: Row, before: Entry | None
    ) -> RowResult:
        home, run_ids, blockers = self._home, list[str](), list[str]()
        recorded: set[str] = set()

        def started(run_id: str) -> None:
            if not request.dry_run:
                home.batches.forget([before.run_id] if before else [])
                self._ledger.enter(row, run_id)
                run_ids.append(run_id)

        def blocked(run_id: str) -> None:
            """The run that has these values, from outside the batch, stands for this row from now on."""
            if before is None and run_id not in self._runs:
                self._ledger.enter(row, run_id)
                self._runs.add(run_id)
            blockers.append(run_id)

        def done(run_id: str, result: Result) -> None:
            home.batches.keep_outputs(run_id, result.outputs)
            recorded.add(run_id)

        own = replace(
            request,
            params={**request.params, **row.values},
            labels={"row": str(row.number)},
            started=started,
            blocked=blocked,
            resume=request.resume and before is not None,
            continues=before.run_id if before else None,
            siblings=self._runs,
        )
        result = Result("failed", request.name, None, error=Failure("interrupted", "It was interrupted."))
        try:
            async with browsers.lend() as chromium:
                kept = None if chromium.cdp else Kept(browsers.window_of(chromium), session, done)
                result = await run_task(home, chromium, own, kept)
        except (BadInput, BrowserError) as error:
            kind = "bad-input" if isinstance(error, BadInput) else "browser"
            result = replace(result, error=Failure(kind, str(error)))
        finally:
            run_id = next(iter(run_ids or blockers), before.run_id if before else None)
            self._results[row.number] = ended = self._ended(row, result, run_id, was_blocked=bool(blockers))
            if ended.ok and run_id and run_id not in recorded:
                done(run_id, result)
            self.pace.row_ended()
        return self._results[row.number]

    def _ended(self, row: Row, result: Result, run_id: str | None, was_blocked: bool) -> RowResult:
        chain = self._home.journal.chain_of(run_id)
        if result.error is None or chain.status == "done":
            self._streak.clear()
            return self._of(row, "done", replace(result, error=None))
        if not was_blocked:
            self._consider_halting(row, result.error)
        if chain.status != "unsent" and not chain.running:
            return self._in_doubt(row, chain, result.error)
        return self._of(row, "not-run") if result.error.kind == "interrupted" else self._of(row, result.status, result)

    def _picks(self, row: Row, error: Failure) -> bool:
        """Whether the step that stopped looks for something that the row names."""
        steps = self._task.version.body[(error.step or 0) - 1 : error.step or 0]
        return error.kind in LOST and any(names_in(node.step.target) & row.values.keys() for node in steps)

    def _consider_halting(self, row: Row, error: Failure) -> None:
        at_log_in = any(
            (error.step or 0) - 1 in range(one.sends, one.steps.stop) and not one.own_values & row.values.keys()
            for one in log_ins(self._task.version)
        )
        alike = [one for one in self._streak if (one.kind, one.step) == (error.kind, error.step)]
        self._streak = [] if error.kind in OWN_FAULTS or self._picks(row, error) else [*alike, error]
        if at_log_in or error.kind in ("log-in-needed", "bot-check"):  # more tries could lock the account
            self._halt = Failure(error.kind, f"Row {row.number} could not log in, so the rest were not tried.")
        elif len(self._streak) >= MOST_ALIKE and error.kind != "interrupted":
            self._halt = Failure(error.kind, f"{MOST_ALIKE} rows in turn stopped alike, so the rest were not tried.")
