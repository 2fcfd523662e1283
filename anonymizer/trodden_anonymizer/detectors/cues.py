"""Phrases after which a person's name or handle stands, whatever word it is."""

from collections.abc import Iterator

import regex

from trodden_anonymizer import wordlists
from trodden_anonymizer.findings import Finding

_NAME = r"(?P<name>(?P<first>[\p{L}\d](?:[\w\p{M}]|[.'’-](?=\w))*+)(?-i:(?: \p{Lu}[\p{L}\p{M}'’-]*+){0,3}))"
_CLEAR = regex.compile(
    r"\b(?:(?:signed|logged)[ -](?:in|on) as|authenticated as|my (?:full |first |last )?name is|angemeldet als"
    r"|connectée? en tant que|conectad[oa] como|sesión iniciada como|ingelogd als|aangemeld als)"
    rf":?\s{{1,3}}[\"'“(]?{_NAME}",
    regex.I,
)
_LIKELY = regex.compile(
    r"\b(?:(?:welcome(?: back)?|hello|hi|hey|howdy|good (?:morning|afternoon|evening)|willkommen|hallo|bonjour"
    r"|bienvenue|hola|bienvenid[oa]|ciao|olá),\s{1,3}(?=\S++\s*+$|(?-i:\p{Lu})\S*+\s(?!(?:in|up|out)\b)\S++\s*+$|[\w.-]++(?:[!/|]|(?<=\.)\s))"
    r"|(?:mrs?|ms|mx|dr|prof|mme|mlle|sra)\.\s{1,3}(?-i:(?=\p{Lu}))|(?-i:Mrs?|Ms|Dr|Herrn?|Frau)\s(?-i:(?=\p{Lu}))"
    r"|(?:user ?name|nickname|surname|(?:first|last|full|maiden|family|given) name)(?::| is(?-i:(?= \p{Lu})))[ ]{1,3}"
    rf")[\"'“]?{_NAME}",
    regex.I,
)
# What a site may say in the place of a name.
_NOBODY = frozenset({"guest", "user", "anonymous", "visitor", "customer", "member", "friend", "world", "required"})
# Often a user name, but too many people have it for the hub to refuse a task over it.
_ROLES = frozenset({"admin", "administrator", "root", "owner", "staff", "manager", "superuser", "editor", "viewer"})


def clear(text: str) -> Iterator[Finding]:
    for match in _CLEAR.finditer(text):
        if _names_someone(match) and match["name"].lower() not in _ROLES:
            yield Finding(*match.span("name"), "PERSON", "follows words such as 'signed in as'", sure=True)


def likely(text: str) -> Iterator[Finding]:
    for pattern in (_CLEAR, _LIKELY):
        for match in pattern.finditer(text):
            if _names_someone(match):
                yield Finding(*match.span("name"), "PERSON", "follows a greeting, a title or a field for a name")


def _names_someone(match: regex.Match[str]) -> bool:
    first = match["first"].lower()
    if first in wordlists.own("grammar"):
        return first in wordlists.own("also_names") and match["first"][0].isupper()
    return match["name"].lower() not in _NOBODY
