"""The rung that finds the target again by its fingerprint."""

from dataclasses import replace

from trodden_runner.repair.scene import Found, Result, Scene
from trodden_taskgraph.match.likeness import label_similarity
from trodden_taskgraph.match.relocate import Match
from trodden_taskgraph.page.diff import namesakes


def found(match: Match) -> Found:
    return Found(match.element, match.grounds.reason, None, match.confidence, match.grounds.on_probation)


async def by_same_words(scene: Scene) -> Result:
    """While the target's namesake is merely hidden, only an equally good name beats uncovering it."""
    result = await by_fingerprint(scene)
    hidden = [one for one in namesakes(scene.query, scene.snapshot.elements) if not one.shown]
    if isinstance(result, Found) and hidden and label_similarity(scene.query.element, result.element) < 0.9:
        return None
    return result


async def by_fingerprint(scene: Scene) -> Result:
    result = scene.match()
    if isinstance(result, Match):
        return found(result)
    scene.miss = result
    return None


async def among_plain_elements(scene: Scene) -> Result:
    """A button may have become a bare element with a listener, which nothing marks as clickable."""
    query = scene.query
    if query.need != "press" or not query.element.title or not scene.once("plain elements"):
        return None
    snapshot = await scene.reader.read_page(content="span", notes=True)
    plain = [one for one in snapshot.elements if one.role == "text" and one.shown and one.tag in ("div", "span", "li")]
    named = [one for one in plain if one.attributes and label_similarity(query.element, one) >= 0.95]
    result = scene.match(named, replace(query, need="any"))
    if not isinstance(result, Match):
        return None
    scene.snapshot = snapshot
    return replace(found(result), on_probation=True)
