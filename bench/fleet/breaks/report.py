"""The table of questions and model calls."""

from collections import Counter
from collections.abc import Mapping, Sequence

from bench.fleet.breaks.trial import CONTROL, Row

SIZES = (1, 5, 20)


def table(results: Mapping[str, Sequence[Row]], users: int) -> str:
    """`results` are by break. Each figure is the sum over the first users of the same sequence."""
    sizes = [*(size for size in SIZES if size < users), users]
    after = f"after {' / '.join(map(str, sizes))} users"
    lines = [["Break", "Arm", f"Questions {after}", f"Model calls {after}", "Right", "Stopped", "WRONG"], ["---"] * 7]

    def line(name: str, arm: str, breaks: Sequence[Sequence[Row]]) -> list[str]:
        sequences = [[row for row in rows if row.arm == arm] for rows in breaks]
        firsts = [[row for rows in sequences for row in rows[:size]] for size in sizes]
        questions = " / ".join(str(sum(len(row.answers) for row in rows)) for rows in firsts)
        calls = " / ".join(str(sum(row.model_calls for row in rows)) for rows in firsts)
        verdicts = Counter(row.verdict for row in firsts[-1])
        return [name, arm, questions, calls, *(str(verdicts[one]) for one in ("right", "stopped", "wrong"))]

    arms = list(dict.fromkeys(row.arm for rows in results.values() for row in rows if row.arm != CONTROL))
    lines += [line(name, arm, [rows]) for name, rows in results.items() for arm in arms]
    lines += [line("All", arm, list(results.values())) for arm in arms]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
