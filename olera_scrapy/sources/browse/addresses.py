"""Addresses by their shape: which are alike, which hold records, and which lead into a trap.

A pattern is a path and query in which `*` stands for one name and `#` for a number: `/books/*.html`, `/item?id=#`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import parse_qsl, unquote, urlsplit, urlunsplit

from w3lib.url import safe_url_string

from olera_scrapy.forms.links import is_page_address
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.site import site_of

Tokens = list[str]
"""Names, with the separator between each two."""

MAX_LENGTH = 2000
# A colon ends a wiki's namespace, unless a space follows it, as in a title.
_SEPARATOR = re.compile(r"([/?&=]|:(?![_+]|%20|$))")
_NUMBER = re.compile(r"\d+")
_ENDING = re.compile(r"\.(?:s?html?|php|aspx?|jsp|cfm)$", re.IGNORECASE)
_NOISE = re.compile(r"(?i)(?:utm_\w+|\w*sess(?:ion)?_?id|sid|oscsid|zenid|fbclid|gclid)=")
_LANGUAGE = re.compile(
    r"(?i)(?:ar|cs|da|de|el|en|es|fi|fr|he|hu|it|ja|ko|nl|no|pl|pt|ro|ru|sv|tr|uk|zh)(?:[-_][a-z]{2,4})?"
)
_LANGUAGE_PARAMETERS = ("lang", "language", "locale", "hl")
_MOST_STEPS = 12


def address(url: str, charset: str | None = None) -> str | None:
    """As it is requested, without fragment, session or tracking. None if it is no web address."""
    try:
        parts = urlsplit(safe_url_string(url, charset or "utf-8"))
    except (ValueError, LookupError):
        return None
    query = "&".join(pair for pair in parts.query.split("&") if pair and not _NOISE.match(pair))
    path = re.sub(r"(?i);jsessionid=[^/]*", "", parts.path) or "/"
    clean = urlunsplit((parts.scheme, parts.netloc, path, query, ""))
    return clean if len(clean) <= MAX_LENGTH and site_of(clean) else None


def _tokens(url: str) -> Tokens:
    parts = urlsplit(url)
    query = "&".join(sorted(parts.query.split("&")))
    return _SEPARATOR.split(re.sub("(?i)%3a", ":", f"{parts.path}?{query}" if query else parts.path))


def _any(name: str) -> str:
    ending = _ENDING.search(name)
    return f"*{ending[0] if ending else ''}" if name else ""


def shape(url: str) -> str:
    """The pattern that one address suggests: its numbers, its values, or else its last name may vary."""
    tokens = ["#" if token.isdecimal() else token for token in _tokens(url)]
    if "?" in tokens:
        ends = [at for at in range(tokens.index("?"), len(tokens)) if tokens[at + 1 : at + 2] in ([], ["&"])]
    else:
        named = [at for at in range(0, len(tokens), 2) if tokens[at]]
        is_index = len(named) > 1 and _ENDING.sub("", tokens[named[-1]]) == "index"
        ends = named[-2:-1] if is_index else named[-1:]
    for at in ends:
        tokens[at] = "#" if tokens[at] == "#" else _any(tokens[at])
    return "".join(tokens)


def skeleton(url: str) -> tuple[str, ...]:
    """What addresses must share to have one pattern."""
    tokens = _tokens(url)
    return tuple(
        token if at % 2 or tokens[at + 1 : at + 2] == ["="] else _any(token)
        for at, token in enumerate(tokens)
    )


def patterns_of(urls: Iterable[str]) -> list[str]:
    """The narrowest that fit the addresses, apart from the odd one among many."""
    alike, distinct = defaultdict(list), list(dict.fromkeys(urls))
    for url in distinct:
        alike[skeleton(url)].append(url)
    usual = [some for some in alike.values() if 10 * len(some) >= len(distinct)]
    return [_common(some) if len(some) > 1 else shape(some[0]) for some in usual]


def _common(urls: Sequence[str]) -> str:
    def one(names: tuple[str, ...]) -> str:
        masked = {_NUMBER.sub("#", name) for name in names}
        if len(set(names)) == 1 and masked != {"#"}:
            return names[0]
        return masked.pop() if len(masked) == 1 else _any(names[0])

    return "".join(map(one, zip(*map(_tokens, urls), strict=True)))


class Patterns:
    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = {pattern: _SEPARATOR.split(pattern) for pattern in patterns}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def add(self, pattern: str) -> None:
        self._patterns[pattern] = _SEPARATOR.split(pattern)

    def __contains__(self, url: str) -> bool:
        tokens = _tokens(url)
        return any(
            len(wanted) == len(tokens) and all(map(_fits, wanted, tokens))
            for wanted in self._patterns.values()
        )


def _fits(wanted: str, name: str) -> bool:
    return wanted == name or (
        wanted == _any(name) if wanted.startswith("*") else wanted == _NUMBER.sub("#", name)
    )


def _language(url: str) -> str:
    """That of a parameter, or of the first step of the path."""
    parts = urlsplit(url)
    first = parts.path[1:].partition("/")[0]
    named = (value for name, value in parse_qsl(parts.query) if name in _LANGUAGE_PARAMETERS and value != "*")
    return next(named, first if _LANGUAGE.fullmatch(first) else "").lower()


def home_of(start: str, others: Iterable[str]) -> str:
    """An address in the language to keep to: the start's own, or else the one that most others have."""
    urls = [start] if _language(start) else list(others)
    usual = Counter(map(_language, urls)).most_common(1)
    return next((url for url in urls if _language(url) == usual[0][0]), start)


def is_trap(url: str, home: str) -> bool:
    """Whether it shows no page, or another order, part, language or version of what `home` leads to anyway."""
    parts = urlsplit(url)
    steps = [_ENDING.sub("", step) for step in re.split("[/:]", unquote(parts.path)) if step]
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name in _LANGUAGE_PARAMETERS:
            continue
        if mentions("view_parameter", name) or (says("verb_parameter", name) and says("view_verb", value)):
            return True
        if says("verb_parameter", name) or name == "title":
            steps += re.split("[/:]", value)
    return (
        not is_page_address(url)
        or any(says("view_step", step) for step in steps)
        or _language(url) not in ("", _language(home))
        or len(steps) > _MOST_STEPS
        or any(steps.count(step) > 2 for step in steps)
    )
