"""Text with `{name}` references to parameters, secrets and outputs. Literal braces are doubled."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Mapping
from itertools import count

NAME = r"[a-z][a-z0-9_]{0,63}"
_TOKEN = re.compile(rf"\{{\{{|\}}\}}|\{{({NAME})\}}")


def escape(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def reference(name: str) -> str:
    return f"{{{name}}}"


def parts(template: str) -> Iterator[tuple[str, str | None]]:
    """Yield each stretch of literal text with the name that follows it, if any."""
    literal, position = "", 0
    for token in _TOKEN.finditer(template):
        literal += template[position : token.start()]
        position = token.end()
        if token[1]:
            yield literal, token[1]
            literal = ""
        else:
            literal += token[0][0]
    if literal := literal + template[position:]:
        yield literal, None


def names(template: str) -> list[str]:
    return [token[1] for token in _TOKEN.finditer(template) if token[1]]


def sole_name(template: str) -> str | None:
    """Returns the name if the template is a single reference and nothing else."""
    token = _TOKEN.fullmatch(template)
    return token[1] if token else None


def render(template: str, values: Mapping[str, str], encode: Callable[[str], str] = str) -> str:
    """Fill in the values. A name without one stays as it is, which is how secrets are shown."""
    if "{" not in template and "}" not in template:
        return template
    return "".join(
        literal + ("" if name is None else encode(values[name]) if name in values else reference(name))
        for literal, name in parts(template)
    )


def rename(template: str, old: str, new: str) -> str:
    return _TOKEN.sub(lambda token: reference(new) if token[1] == old else token[0], template)


def mark(template: str, pattern: re.Pattern[str], name: str) -> str:
    """Puts a reference wherever the literal text matches."""
    return "".join(
        reference(name).join(map(escape, pattern.split(literal))) + (reference(following) if following else "")
        for literal, following in parts(template)
    )


def fresh_name(name: str, taken: Container[str]) -> str:
    return next(one for n in count(1) if (one := name if n == 1 else f"{name}_{n}") not in taken)


def slug(label: str, fallback: str = "value") -> str:
    """Makes a name from a label: 'E-mail address:' gives `e_mail_address`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    plain = unicodedata.normalize("NFKD", spaced).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall(r"[a-z0-9]+", plain)[:4])[:48].lstrip("0123456789_")
    return name or fallback
