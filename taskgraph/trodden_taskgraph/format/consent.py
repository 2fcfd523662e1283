"""What a user agrees to in accepting a task. Repairs change none of it."""

from trodden_taskgraph.format.version import Version


def scope(version: Version) -> str:
    """Returns a hash of the steps, parameters, origins and checks, leaving out the variants."""
    bare = tuple(node.replace(variants=()) for node in version.body)
    return version.replace(parent=None, body=bare).digest()
