"""The lines that open a loop or a branch."""

from trodden_taskgraph.format.blocks import REMARK, Block, Each, If
from trodden_taskgraph.format.python_code import Expressions, call, string, variable


def opening(block: Block, code: Expressions) -> list[str]:
    """Returns the `for` or `if` line, followed by any lines that begin its body."""
    if isinstance(block, Each):
        taken = [
            f"{variable(name)} = item" + f"[{code.value(column)}]" * bool(column) for name, column in block.take.items()
        ]
        remarks = [f"if {string(REMARK)} in item:", "    continue"] * any(block.take.values())
        return [f"for item in outputs[{string(block.over)}]:", *remarks, *taken]
    test = " or ".join(_test(block, code.value(block.value), code.value(other)) for other in block.others)
    return [f"if not ({test}):" if block.negated else f"if {test}:"]


def _test(block: If, value: str, other: str) -> str:
    match block.test:
        case "is":
            return call("same_answer", value, other)
        case "contains":
            return f"folded({other}) in folded({value})"
        case "above":
            return call("is_above", value, other)
        case "below":
            return call("is_above", other, value)
    return call("is_during", value, other, first=block.first and string(block.first))
