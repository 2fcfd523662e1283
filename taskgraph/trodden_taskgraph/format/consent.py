"""What a user agrees to in accepting a task. Repairs change none of it."""

from trodden_taskgraph.format.version import Version


def scope(version: Version) -> str:
    """Returns a hash of the steps, parameters, origins and checks, leaving out the variants and learned contracts."""
    bare = tuple(
        node.replace(variants=(), contracts=tuple(one for one in node.contracts if not one.learned))
        for node in version.body
    )
    return version.replace(parent=None, body=bare).digest()
