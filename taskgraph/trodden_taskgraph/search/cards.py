"""Keeps the search index, which has a card for each task. Only a task that has changed is loaded again."""

import hashlib
import logging

from trodden_taskgraph.errors import UnknownTask
from trodden_taskgraph.format.taskfile import is_workflow, short_name
from trodden_taskgraph.language import ideas
from trodden_taskgraph.match import embedding
from trodden_taskgraph.search.keywords import gist, index_words
from trodden_taskgraph.store.home import Home
from trodden_taskgraph.store.library.descriptions import Card, Entry
from trodden_taskgraph.text import template
from trodden_taskgraph.text.words import code_words

RECIPE = 1  # raise it when cards are derived differently, or the lexicon changes
BATCH = 200  # cards in one write, so that an interrupted first search is not lost

log = logging.getLogger("trodden.search")


def _stamp(entry: Entry) -> str:
    return hashlib.sha256(f"{RECIPE} {entry.name} {entry.head} {entry.about}".encode()).hexdigest()[:32]


def _make(home: Home, entry: Entry, model: embedding.MiniLM | None) -> Card | None:
    try:
        task = home.tasks.get(entry.name)
    except UnknownTask:  # deleted meanwhile
        return None
    about, name = home.descriptions.get(task.id), short_name(task.name)
    spoken = template.render(about.goal, {one: code_words(one) for one in template.names(about.goal)})
    said = ". ".join(filter(None, (spoken, about.description)))
    words = index_words(task.name, " ".join([said, *about.parameters.values()]), task.version)
    key_words = ideas(" ".join(literal for literal, _ in template.parts(about.goal)) or code_words(name))
    vector = model.packed(gist(name, said, task.version)) if model else None
    return Card(task.id, _stamp(entry), task.version.site["main"], " ".join(words), " ".join(key_words), vector)


def current(home: Home) -> dict[str, Card]:
    """Returns an up-to-date card for each task, by name. Workflows are left out."""
    entries = [entry for entry in home.descriptions.entries() if not is_workflow(entry.name)]
    model = embedding.load() if entries else None
    cards = {
        entry.name: card
        for entry in entries
        if (card := entry.card) and card.stamp == _stamp(entry) and (card.vector or not model)
    }
    stale = [entry for entry in entries if entry.name not in cards]
    if len(stale) > BATCH:
        log.warning("Indexing %s tasks. Later searches will be quick.", f"{len(stale):,}")
    for start in range(0, len(stale), BATCH):
        made = {entry.name: card for entry in stale[start : start + BATCH] if (card := _make(home, entry, model))}
        home.descriptions.keep_cards(list(made.values()))
        cards |= made
    return cards
