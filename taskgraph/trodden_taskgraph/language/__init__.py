"""All that Trodden knows about what the words on a page mean. It knows English.

Words are weak evidence, so this only ranks candidates and adds stops. No write leaves because of what is, or is not,
found here. Other modules import from this package, and not from its files.
"""

from trodden_taskgraph.language.lexicon import (
    binds,
    concepts,
    concepts_of,
    contrast,
    ideas,
    is_english,
    meaningful,
    means_continue,
    mentions,
    place_in,
    reversed_by_prefix,
    says,
    spelled,
)
from trodden_taskgraph.language.phrasing import (
    asks_if_sure,
    asks_to_confirm,
    claims_success,
    consequences,
    names_alternatives,
    names_opener,
    page_number,
    praises,
    reports_failure,
    says_no_rows,
    second_action,
    statements,
)

__all__ = [
    "asks_if_sure",
    "asks_to_confirm",
    "binds",
    "claims_success",
    "concepts",
    "concepts_of",
    "consequences",
    "contrast",
    "ideas",
    "is_english",
    "meaningful",
    "means_continue",
    "mentions",
    "names_alternatives",
    "names_opener",
    "page_number",
    "place_in",
    "praises",
    "reports_failure",
    "reversed_by_prefix",
    "says",
    "says_no_rows",
    "second_action",
    "spelled",
    "statements",
]
