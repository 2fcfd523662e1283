"""The words that a task is found by. Synonyms of the lexicon meet: 'bill' finds 'invoice'."""

from urllib.parse import urlsplit

from trodden_taskgraph import gaps
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.match.words import code_words, ideas, stem, words

LONGEST_WORD = 40
MOST_WORDS = 500


def query_words(text: str) -> list[str]:
    return sorted(word[:LONGEST_WORD] for word in ideas(code_words(text.rpartition("://")[2])))


def index_words(name: str, description: str, version: Version) -> list[str]:
    texts = [
        code_words(name),
        description,
        *(urlsplit(origin).netloc for origin in version.site.values()),
        *(node.step.target.name for node in version.body if node.step.target),
        *(node.taught.tree.heading for node in version.body),
    ]
    texts = [gaps.GAP.sub(" ", text) for text in texts]
    # A phrase's concept hides its words, and a query may hold only one of them.
    found = (
        word
        for text in texts
        for word in (*ideas(text), *(idea for one in words(text) for idea in (stem(one), *ideas(one))))
    )
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in found))[:MOST_WORDS]
