"""Puts into words what the journal says of an unfinished run, and what a person can do about it."""

from trodden_taskgraph.store.history.commits import Chain

SETTLE = "`trodden settle"  # in every line of advice, so that a batch can put its own in that line's place


def describe(chain: Chain) -> str:
    who = f"A teaching of '{chain.name}'" if chain.is_teaching else "A run with these values"
    if chain.running:
        return f"{who} is still going."
    commit = chain.in_doubt or chain.commits[-1]
    what = f"step {commit.step}" + f" ({commit.what})" * bool(commit.what) if commit.step else commit.what
    who += f" at {commit.at.astimezone():%Y-%m-%d %H:%M}"
    if commit.result == "accepted":
        return f"{who} made the commit of {what}, and did not finish."
    return f"{who} got as far as sending {what}, and its result is unknown."


def advice(chain: Chain, again: str = "add --again", resume: str = "run it with the same values and --resume") -> str:
    """One line on what to do about a chain that has commits or is running."""
    settle = f"{SETTLE} {chain.name} {chain.short_id}"
    if chain.running:
        return "Wait for it to end." + f" To send it a second time meanwhile, {again}." * (not chain.is_teaching)
    if chain.is_teaching:
        return f"Check the site. To teach it again, first say what you found: {settle} --made` or `--not-made`."
    if chain.status == "unknown":
        return f"Check the site, and say what you found: {settle} --made` or `--not-made`. To send it again, {again}."
    return (
        f"To go on after what was sent, {resume}. If you do the rest by hand: {settle} --finished`. "
        f"To send it again, {again}."
    )
