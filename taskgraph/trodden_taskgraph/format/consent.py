"""What a user agrees to in accepting a task. Repairs change none of it."""

from trodden_taskgraph.format.version import Version


def scope(version: Version) -> str:
    """A hash of the steps, parameters, origins and checks."""
    bare = tuple(node.replace(variants=()) for node in version.body)
    return version.replace(parent=None, body=bare).digest()
