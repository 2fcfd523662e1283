"""The lines that open a loop or a branch."""

from trodden_taskgraph.errors import BadInput
from trodden_taskgraph.format.blocks import REMARK, Block, Each
from trodden_taskgraph.format.python_code import ONLY_AS_JSON, Expressions, string, variable


def opening(block: Block, code: Expressions) -> list[str]:
    """Returns the `for` or `if` line, followed by any lines that begin its body."""
    if isinstance(block, Each):
        taken = [
            f"{variable(name)} = item" + f"[{code.value(column)}]" * bool(column) for name, column in block.take.items()
        ]
        remarks = [f"if {string(REMARK)} in item:", "    continue"] * any(block.take.values())
        return [f"for item in outputs[{string(block.over)}]:", *remarks, *taken]
    if block.test not in ("is", "contains"):
        raise BadInput(ONLY_AS_JSON.format(f"tell whether a value is {block.test} another"))
    value, sign = f"{code.value(block.value)}.casefold()", "==" if block.test == "is" else "in"
    test = " or ".join(f"{code.value(other)}.casefold() {sign} {value}" for other in block.others)
    return [f"if not ({test}):" if block.negated else f"if {test}:"]
