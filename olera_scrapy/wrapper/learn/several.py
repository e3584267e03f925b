"""Several values in one text: what parts them in the example, and what parts people in the other records."""

import re
from collections.abc import Sequence

from olera_scrapy.domain.names import person_likeness
from olera_scrapy.wrapper.symbols import kind_of, word_pattern

_ROLE = re.compile(r"[(\[][^\W\d][^()\[\]\d]{1,28}[)\]]|\bet\.? al\b\.?|(?<=, )etc\b\.?")
_REMARK = re.compile(r"(\D{1,80}?)\.? [-–|/] [\[(]?\d")
_FULL_STOP = re.compile(r"[a-z]{3}\.$")
_BETWEEN = (";", "；", "、", "/", " | ", " and ", " & ", " und ", " et ", ", ")
_MOST_ROLES = 20


def is_gap(text: str) -> bool:
    """Whether it only parts two values, as ", " and " (Editor) and " do."""
    return bool(text) and kind_of(_ROLE.sub("", text).strip()) == "sign"


def is_role(text: str) -> bool:
    return _ROLE.fullmatch(text.strip()) is not None


def with_remark(value: str, samples: Sequence[str]) -> tuple[str, int] | None:
    """Where other records go on after the name, as in "Eliot, George - 1871": one, and where its name ends."""
    found = [it for it in map(_REMARK.match, samples) if it and _is_name(it[1])]
    if _REMARK.match(value) or len(found) < max(2, len(samples) / 5) or not _is_name(value):
        return None
    return found[0].string, found[0].end(1)


def separators(values: Sequence[str], gaps: Sequence[str], samples: Sequence[str]) -> tuple[str, ...]:
    """What to cut a field's text at. `samples` are that text in other records.

    A role after a name counts as a separator, so that it is left out.
    """
    found = [
        part for gap in gaps for part in (*_ROLE.findall(gap), re.sub(rf" ?(?:{_ROLE.pattern})", "", gap))
    ]
    found = [it for it in found if it.strip() or it in gaps]
    texts = [it for it in dict.fromkeys(samples) if it not in values]
    if _are_people(values, texts):
        if not any(map(_ROLE.search, values)):
            roles = sorted({role for text in texts for role in _ROLE.findall(text)})[:_MOST_ROLES]
            found += (f", {it}" if f", {it}" in "\n".join(texts) else it for it in roles)
        endings = [piece for text in texts for piece in _pieces(text, found)[-1:] if piece.endswith(".")]
        if endings and all(map(_FULL_STOP.search, endings)) and not values[-1].endswith("."):
            found.append(".\n")
        for sign in _BETWEEN:
            if sign.strip() not in map(str.strip, found) and not any(sign in it for it in values):
                own = [piece for text in texts for piece in _pieces(text, found) if sign in piece]
                good = sum(all(map(_is_name, _pieces(it, [sign]))) for it in own)
                # Whoever writes "A and B" writes "A, B and C".
                expected = sign == ", " and " and " in found and all(map(_is_name, values))
                if good >= 0.75 * len(own) and (own or expected):
                    found.append(sign)
    # "A, B, and C" must not leave a comma or an "and" behind.
    found += [", and "] if {", ", " and "} <= {*found} else []
    return tuple(sorted(dict.fromkeys(found), key=len, reverse=True))


def separators_of(texts: Sequence[str]) -> tuple[str, ...]:
    """For texts that are known to hold several values: what parts people, or else the plainest sign in them."""
    found = separators([min(texts, key=len)], (), texts) if texts else ()
    return found or tuple(it for it in _BETWEEN if any(it in text for text in texts))[:1]


def _are_people(values: Sequence[str], samples: Sequence[str]) -> bool:
    likeness = [person_likeness(it) for it in (*values, *samples)]
    return sum(it >= 0.5 for it in likeness) >= 0.6 * len(likeness) and max(likeness) > 0.5


def _is_name(text: str) -> bool:
    """One word is a part of a name, as in "Eliot, George"."""
    return person_likeness(text) >= 0.4 and (len(text.replace(",", " ").split()) > 1 or text[0] >= "\u2e80")


def _pieces(text: str, signs: Sequence[str]) -> list[str]:
    pieces = re.split("|".join(map(word_pattern, signs)), f"{text}\n") if signs else [text]
    return [it.strip() for it in pieces if it.strip()]
