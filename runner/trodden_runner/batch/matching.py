"""Decides which rows of a file have been sent, which are new, and which only the user can tell.

A row is passed over without a question only if it was sent from this file with these options, and the file has not
visibly become another one since. Any other likeness to a sent row holds the row back.
"""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Literal

from trodden_runner.batch.edits import Values, pair_edits
from trodden_taskgraph.store.history.batches import BatchFile, Entry

Marks = Mapping[str, str]  # a hash of each value, by the name of its parameter or key column
Doubt = Literal["changed", "edited", "similar-key", "other-key", "other-options", "other-file", "other-version"]
EDITS = ("edited", "similar-key", "other-key")  # the row seems to have taken the place of a sent one
ALTERED = ("changed", *EDITS)  # the row is not equal to the sent one

STALE_DAYS = 5  # after this long, a file that looks the same may be next week's
ACCOUNT = slice(0, 16)  # the part of a scope that stands for the profile, the sites and the --param values


@dataclass(frozen=True)
class Sheet:
    """The file that is being run."""

    file: str
    scope: str
    rows: Mapping[int, Values]  # without blank cells
    marks: Mapping[int, Marks]  # with blank cells and key columns
    given: Marks  # the --param values
    columns: Sequence[str]  # the parameters that have a column
    day: date
    saved: datetime | None = None  # None if it is no file on a disk
    key: Sequence[str] = ()
    dates: Collection[str] = ()  # the columns that hold dates
    without_column: Collection[str] = ()  # the other parameters
    is_labelled: bool = False  # a label, or a period in its name, says which batch it is, however old
    loose: Mapping[int, Marks] = field(default_factory=dict)  # the keys, without what a spreadsheet may rewrite


@dataclass(frozen=True)
class History:
    entries: Sequence[Entry]  # of the rows that were or may have been sent
    files: Sequence[BatchFile] = ()
    unfinished: Set[str] = frozenset()  # the runs whose rows are held back in any case
    values_of: Callable[[Entry], Values] = lambda entry: Values(entry.marks)


@dataclass(frozen=True)
class Answers:
    """What the user has said of held or skipped rows. It does not affect others, so a command can be repeated."""

    send: Set[int] = frozenset()
    skip: Set[int] = frozenset()
    settled: Set[int] = frozenset()  # found on the site, so neither to be sent nor skipped


@dataclass(frozen=True)
class Hold:
    doubt: Doubt
    entry: Entry


@dataclass
class Matches:
    """A row that is in neither `sent` nor `held` is new."""

    sent: dict[int, Entry] = field(default_factory=dict)
    held: dict[int, Hold] = field(default_factory=dict)
    confirmed: set[int] = field(default_factory=set)  # the `sent` rows whose entries belong to this file
    answered: set[int] = field(default_factory=set)  # those of them that the user has said so of
    released: list[Entry] = field(default_factory=list)  # of the skipped rows that are to be sent after all
    forced: set[int] = field(default_factory=set)  # the rows that are new only because the user says so

    @property
    def edits(self) -> dict[int, Hold]:
        return {number: hold for number, hold in self.held.items() if hold.doubt in EDITS}


def fingerprint(row: Values) -> str:
    return "".join(sorted(mark[:6] for mark in row.marks.values()))


def last_time(sheet: Sheet, history: History) -> BatchFile | None:
    return next((one for one in history.files if (one.file, one.scope) == (sheet.file, sheet.scope)), None)


def match(sheet: Sheet, history: History, answers: Answers) -> Matches:
    return _Matcher(sheet, history, answers).matches


def to_store(sheet: Sheet, history: History, matches: Matches) -> tuple[BatchFile, list[Entry], int]:
    """The file's record, the entries that have changed, and the number of this reading.

    A row that is held must be held again next time. So an entry in doubt is not counted as seen, and while an edit
    awaits its answer, the file stays at its earlier reading, which the edited row's entry belongs to.
    """
    last = last_time(sheet, history) or BatchFile(sheet.file, sheet.scope, 0, sheet.day)
    reading = 1 + max([last.reading, *(one.seen for one in history.entries)])
    new = (row for number, row in sheet.rows.items() if number not in matches.sent and number not in matches.held)
    record = last if matches.edits else BatchFile(sheet.file, sheet.scope, reading, sheet.day)
    entries = [
        replace(one, file=sheet.file, scope=sheet.scope, seen=last.reading)
        for one in (hold.entry for hold in matches.edits.values())
        if not _belongs(one, sheet, last)
    ]
    for one in matches.released:  # it stands for what was really sent again, and is no longer a row of this file
        entries.append(replace(one, marks=[*one.former, one.marks][0], former=one.former[1:], skipped=False, seen=0))
    for number in matches.confirmed:
        one, marks = matches.sent[number], {**sheet.given, **sheet.marks[number]}
        is_provisional = matches.edits and number not in matches.answered and _belongs(one, sheet, last)
        seen = one.seen if is_provisional else reading
        if not marks.items() <= (marks | one.marks).items():
            one = replace(one, former=[*one.former, one.marks])
        one = replace(one, loose={**one.loose, **sheet.loose.get(number, {})})
        entries.append(replace(one, marks=one.marks | marks, file=sheet.file, scope=sheet.scope, seen=seen))
    return replace(record, waiting=sorted(set(map(fingerprint, new))), finished=False), entries, reading


def _has_account(entry: Entry, sheet: Sheet) -> bool:
    if entry.scope:
        return entry.scope[ACCOUNT] == sheet.scope[ACCOUNT]
    return {name: mark for name, mark in entry.marks.items() if name in sheet.without_column} == sheet.given


def _belongs(entry: Entry, sheet: Sheet, last: BatchFile | None) -> bool:
    """Whether the entry's row was in this file when that was last run, with these options."""
    has_scope = entry.scope == sheet.scope if entry.scope else _has_account(entry, sheet)
    return entry.file == sheet.file and has_scope and entry.seen >= (last.reading if last else 0)


class _Matcher:
    def __init__(self, sheet: Sheet, history: History, answers: Answers) -> None:
        self._sheet, self._history, self._answers = sheet, history, answers
        self._last = last_time(sheet, history)
        self._open = set(sheet.rows)  # the rows that have not been matched yet
        self.matches = Matches()
        entries = sorted(history.entries, key=lambda one: (one.skipped, -one.seen, one.outputs is None))
        keyed = {one.run_id: one for one in entries if sheet.key and one.marks.keys() >= set(sheet.key)}
        self._match_keys(keyed.values())
        self._match_values([one for one in entries if one.run_id not in keyed])

    def _confirm(self, number: int, entry: Entry) -> None:
        self.matches.sent[number] = entry
        self.matches.confirmed.add(number)

    def _accept(self, number: int, entry: Entry) -> None:
        if entry.skipped and number in self._answers.send:
            self.matches.released.append(entry)
            self.matches.forced.add(number)
        else:
            self._confirm(number, entry)

    def _doubt(self, number: int, entry: Entry, doubt: Doubt) -> None:
        answers, is_unfinished = self._answers, entry.run_id in self._history.unfinished and doubt not in ALTERED
        if number in answers.skip or number in answers.settled:
            self._confirm(number, replace(entry, skipped=number in answers.skip and not is_unfinished))
            self.matches.answered.add(number)
        elif is_unfinished:
            self.matches.sent[number] = entry
        elif number in answers.send:
            self.matches.forced.add(number)
        else:
            self.matches.held[number] = Hold(doubt, entry)

    def _key(self, marks: Marks) -> tuple[str, ...]:
        return tuple(marks.get(name, "") for name in self._sheet.key)

    def _match_keys(self, entries: Iterable[Entry]) -> None:
        """Only a key's latest values count, since a value may be changed and then changed back."""
        sheet = self._sheet
        ordered = sorted(entries, key=lambda one: (_has_account(one, sheet), one.run_id))
        latest = {self._key(one.marks): one for one in ordered}
        found = list[Entry]()
        for number, marks in sheet.marks.items():
            if entry := latest.pop(self._key(marks), None):
                found.append(entry)
                self._open.remove(number)
                if any(entry.marks.get(name, mark) != mark for name, mark in {**sheet.given, **marks}.items()):
                    self._doubt(number, entry, "changed")
                elif _has_account(entry, sheet):
                    self._accept(number, entry)
                else:
                    self._doubt(number, entry, "other-options")
        if latest:
            self._match_new_keys(list(latest.values()), found)

    def _match_new_keys(self, absent: Sequence[Entry], found: Sequence[Entry]) -> None:
        """Looks among the rows with a new key for the sent rows whose key is `absent` from the file."""
        sheet, last = self._sheet, self._last
        loose = ((self._key(one.marks | one.loose), one) for one in absent)
        similar = self._take(loose, lambda number: self._key(sheet.loose[number]))
        former = ((self._key(marks), one) for one in _without(absent, similar.values()) for marks in one.former)
        similar |= self._take(former, lambda number: self._key(sheet.marks[number]))
        for number, entry in similar.items():
            self._doubt(number, entry, "similar-key")

        # A file in which every key is new is the next period's, however like the last one its other values are.
        found, absent = [*found, *similar.values()], _without(absent, similar.values())
        is_same_file = any(_belongs(one, sheet, last) for one in found)
        gone = [one for one in absent if is_same_file and _belongs(one, sheet, last)]
        unchanged = [*self.matches.sent.values(), *similar.values()]
        gone += _without(_gone_from_originals([*absent, *found], unchanged), [*found, *gone])
        if rest := [name for name in sheet.columns if name not in sheet.key]:
            alike = ((tuple(map(one.marks.get, rest)), one) for one in gone if not self._has_other_params(one))
            for number, entry in self._take(alike, lambda row: tuple(map(sheet.marks[row].get, rest))).items():
                self._doubt(number, entry, "other-key")

    def _take(self, entries: Iterable[tuple[object, Entry]], likeness: Callable[[int], object]) -> dict[int, Entry]:
        """Pairs open rows with the entries that have their likeness, each entry with one row at most."""
        pool, found, taken = dict[object, deque[Entry]](), dict[int, Entry](), set[str]()
        for alike, entry in entries:
            pool.setdefault(alike, deque()).append(entry)
        for number in sorted(self._open):
            if (twins := pool.get(likeness(number))) and (entry := twins.popleft()).run_id not in taken:
                found[number] = entry
                taken.add(entry.run_id)
                self._open.remove(number)
        return found

    def _match_values(self, entries: Sequence[Entry]) -> None:
        sheet = self._sheet
        own = [one for one in entries if _belongs(one, sheet, self._last)]
        others = [one for one in entries if not _belongs(one, sheet, self._last)]
        equal = self._take_equal(own)
        elsewhere = self._take_equal([one for one in others if not self._has_other_params(one)])
        # Another --param value makes another record, unless it was changed to get a stopped batch going again.
        stopped = {(one.file, one.scope) for one in self._history.files if not one.finished}
        for number, entry in self._take_equal([one for one in others if self._has_other_params(one)]).items():
            if (entry.file, entry.scope) in stopped:
                elsewhere[number] = entry
            else:
                self._open.add(number)
        # An older copy of a file still has a row as it was before its edit.
        edited = _without((one for one in entries if one.former), [*equal.values(), *elsewhere.values()])
        earlier = [replace(one, marks=marks, former=[*one.former, one.marks]) for one in edited for marks in one.former]
        elsewhere |= self._take_equal([one for one in earlier if not self._has_other_params(one)])
        for number, entry in elsewhere.items():
            doubt: Doubt = "other-version" if entry.file == sheet.file else "other-file"
            self._doubt(number, entry, doubt if _has_account(entry, sheet) else "other-options")

        gone = _without(own, [*equal.values(), *elsewhere.values()])
        copied = _gone_from_originals(others, elsewhere.values())
        edits = self._take_edits([*gone, *copied], replaced=not (equal or copied))
        for number, entry in edits.items():
            self._doubt(number, entry, "edited")
        # A row that has simply gone shows that this may be a new file under the old name.
        dropped = _without(gone, (entry for number, entry in edits.items() if self._is_edit(number)))
        doubted = max((one.seen for one in dropped), default=-1)  # rows that came after it are above this doubt
        if self._last and not sheet.is_labelled and self._is_stale(self._last):
            doubted = max(doubted, self._last.reading)
        for number, entry in equal.items():
            if entry.seen <= doubted:
                self._doubt(number, entry, "other-version")
            else:
                self._accept(number, entry)

    def _is_edit(self, number: int) -> bool:
        return number in self.matches.sent or number in self.matches.held

    def _has_other_params(self, entry: Entry) -> bool:
        return any(entry.marks.get(name, mark) != mark for name, mark in self._sheet.given.items())

    def _is_stale(self, last: BatchFile) -> bool:
        """A file that was saved again on a later day, and yet has nothing to send, may be that day's file."""
        days, saved = abs((self._sheet.day - last.day).days), self._sheet.saved
        is_repeated = last.finished and not self._open and (saved is None or saved > last.at)
        return days >= STALE_DAYS or (days >= 1 and is_repeated)

    def _take_equal(self, entries: Sequence[Entry]) -> dict[int, Entry]:
        """Pairs open rows with equal entries. Only shared columns are compared, since some may have been added."""
        pools, found = dict[tuple[str, ...], dict[str, deque[Entry]]](), {}
        for entry in entries:
            if shared := tuple(name for name in self._sheet.columns if name in entry.marks):
                alike = "".join(entry.marks[name] for name in shared)
                pools.setdefault(shared, {}).setdefault(alike, deque()).append(entry)
        for shared in sorted(pools, key=len, reverse=True):
            # Of equal rows, one that is to be sent gets a sent entry before a skipped one, or it would go twice.
            has_skipped = any(one.skipped for twins in pools[shared].values() for one in twins)
            for number in sorted(self._open, key=lambda row: (has_skipped and row not in self._answers.send, row)):
                if twins := pools[shared].get("".join(self._sheet.marks[number][name] for name in shared)):
                    found[number] = twins.popleft()
                    self._open.remove(number)
        return found

    def _take_edits(self, gone: Sequence[Entry], replaced: bool) -> dict[int, Entry]:
        """A row that was already waiting beside a sent one is no edit of it."""
        sheet, last = self._sheet, self._last
        waiting = set(last.waiting if last else ())
        come = {number: sheet.rows[number] for number in sorted(self._open)}
        come = {number: row for number, row in come.items() if fingerprint(row) not in waiting}
        if not come:
            return {}
        moved_on = sheet.dates if last and last.day != sheet.day and len(gone) > 1 else ()
        pairs = pair_edits([self._history.values_of(one) for one in gone], come, replaced, moved_on)
        return {number: gone[place] for number, place in pairs.items()}


def _without(entries: Iterable[Entry], others: Iterable[Entry]) -> list[Entry]:
    taken = {one.run_id for one in others}
    return [one for one in entries if one.run_id not in taken]


def _gone_from_originals(entries: Sequence[Entry], found: Collection[Entry]) -> list[Entry]:
    """If this file has at least half the rows of another, it may be a corrected copy. Returns the rows it lacks."""

    def origin(entry: Entry) -> object:
        return entry.file, entry.scope, entry.seen

    sizes, shared = Counter(map(origin, entries)), Counter(map(origin, found))
    return [one for one in _without(entries, found) if 2 * shared[origin(one)] >= sizes[origin(one)]]
