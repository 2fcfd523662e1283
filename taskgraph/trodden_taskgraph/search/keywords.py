"""The words that a task is indexed by. The lexicon's synonyms match each other: 'bill' finds 'invoice'."""

from urllib.parse import urlsplit

from trodden_taskgraph.format import gaps
from trodden_taskgraph.format.version import Version
from trodden_taskgraph.language import ideas
from trodden_taskgraph.text.words import code_words, stem, words

LONGEST_WORD = 40
MOST_WORDS = 500
RELATED = 0.4  # the cosine from which a text and a task are taken to be about the same thing


def query_words(text: str) -> list[str]:
    return sorted(word[:LONGEST_WORD] for word in ideas(code_words(text.rpartition("://")[2])))


def _labels(version: Version) -> list[str]:
    targets = [node.step.target.name for node in version.body if node.step.target]
    return targets + [node.taught.tree.heading for node in version.body]


def index_words(name: str, description: str, version: Version) -> list[str]:
    hosts = (urlsplit(origin).netloc for origin in version.site.values())
    texts = [gaps.GAP.sub(" ", text) for text in (code_words(name), description, *hosts, *_labels(version))]
    # A phrase's concept hides its words, and a query may hold only one of them.
    found = (
        word
        for text in texts
        for word in (*ideas(text), *(idea for one in words(text) for idea in (stem(one), *ideas(one))))
    )
    return list(dict.fromkeys(word[:LONGEST_WORD] for word in found))[:MOST_WORDS]


def gist(name: str, description: str, version: Version) -> str:
    """Returns the text to embed for a task. Labels would dilute a description, so they are used only without one."""
    texts = [description] if description.strip() else list(dict.fromkeys(filter(None, _labels(version))))
    return sentence(gaps.GAP.sub(" ", ". ".join([code_words(name), *texts])))


def sentence(text: str) -> str:
    """Cleans text for the tokenizer, since a command line may hold bytes that are not valid text."""
    return " ".join(text.encode(errors="ignore").decode().split())
