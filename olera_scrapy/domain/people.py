"""Splitting a credit such as "Yacht, Carol/ Crosson, Susan (EDT)" into people."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from olera_scrapy.domain import names
from olera_scrapy.domain.filed_names import (
    is_given,
    is_organisation,
    split_at_commas,
    starts_no_name,
    trimmed,
    without_rank,
)
from olera_scrapy.domain.lives import LIFE, Life, life_of
from olera_scrapy.domain.patterns import late
from olera_scrapy.domain.roles import stretches
from olera_scrapy.domain.text import fold, folded_words, squeeze

_LONGEST_CREDIT = 5000
_BRACKETED = late(r" ?[(\[（]([^()\[\]（）]{0,200})(?:[)\]）]|$)")
_ASIDE = late(
    r"(?i)\b(?:authors?|editors?|eds?|cor|con|com|pht|adp|au|hg|dir|with|others|al|university|college|institute|by"
    r"|professor|artist|designer|creator|adapter|firm|group|pseud|pseudonym|writer|novelist|poet|translators?"
    r"|illustrators?)\b|[\d,著编編译譯訳]"
)
_NO_NAME = late(
    r"(?i)\bet\.? al\b\.?|\b(?:and|&) (?:\d+ )?(?:others?|more)\b|, u\. ?a\.|\bи др\b\.?|\.\.\.|…"
    r"|(?:^|(?<=[;,] ))by\b:?|(?<= )by(?= ?[(;]| ?$)|<br ?/?>"
)
_LEAD_IN = late(
    r"(?:von|par|por|door|di|de|av|af):? (?=[A-ZÀ-Þ][^ ,]* [^,])|[Bb][Yy]:? |(?:作者|著者) ?[:：]"
)
# After a lone surname, "MD" is two initials.
_DEGREE = late(r"(?:(?<=[a-z]{2} )Ph\.? ?D\.?|([\w.] \w+[a-z]{2} )(?:M\.D\.|MD))(?= ?(?:[,;&/]|and |$))")
_SPELT_ENTITY = late(r"and(amp|apos);|&Amp\b;?")
_DASH_FOR_COMMA = late(r"(?<=[a-z])- (?=[A-Z])")
_DATED = late(rf"[(\[（]?(?:{LIFE.pattern})[)\]）]?")
_HEADING_END = "\x00"
"""Stands for life dates, which show that the commas before them are those of one person's heading."""
_GROUPS = late(r";(?![^()]{0,200}\))")
_STRONG = late(
    r"[;；|/、，#•·~](?<![^\x00-\u2e7f]·)(?<!</)|(?<=[a-z.])BR(?=[A-Z])| \+ "
    r"| & (?!(?:Sons?|Co|Company|Associates|\w+,? (?:Inc|Ltd|LLC))\b)"
)
_AND = late(r"(,? (?:and|AND|And|with|und|et|и) )")
# These also join the two surnames of one person: "Ortega y Gasset", "Costa e Silva".
_WEAK_AND = late(r" (?:y|e|en|och|og) (?=[A-ZÀ-Þ][^ ,;]* (?!y |e |en )\w)")
_SURNAMES = late(r"(?:\w+, )+\w+,? (?:&|and|AND) \w+")
# "Lee AB & Ek B", as medical journals cite them
_CITED = late(r"(?:[A-Z][a-z][\w'-]* [A-Z]{1,3}(?:(?:[,;]|,? &|,? and) (?=\w)|\.? ?$)){2,}")
_CITED_JOINT = late(r"(?:;|,? &|,? and) ")
_RELATIVES = late(r"([^\s,;&]+), ([^,;&]+?) (?:&|and) ([^,;&]+)")
# "Ann B. Lee Bo Ek": after an initial and a surname, a given name begins the next person.
_RUN_TOGETHER = late(r"(?<=[a-z] [A-Z]\. )([A-Z][a-z]+) (?=([A-Z][a-z]*\.?) ([A-Z]\S+))")
_SIMPLE = late(
    r"(?!(?:Not|No|By|Author|Unknown) )(?:(?!By |And )[A-Z][a-z]+ |(?:[A-Z]\.)+ ){1,2}(?!By)(?:Mc|O')?[A-Z][a-z]+"
)
# "Lee, Ann B." and "Lee, A. B.", and with a common given name "Lee, Ann"
_SIMPLY_FILED = late(r"((?!By,)[A-Z][a-z]+), (?:([A-Z][a-z]+)|[A-Z]\.)(?: [A-Z]\.){0,2}")


def parse_people(credits: Iterable[str]) -> list[str]:
    """The people in some credits, each once, given name first, without roles and placeholders."""
    return _once([person for credit in credits for person, _ in _credited(credit)])


def makers_and_helpers(credits: Iterable[str]) -> tuple[list[str], list[str]]:
    """Likewise, with those apart who are marked only as translators, illustrators, narrators or prefacers."""
    people = [each for credit in credits for each in _credited(credit)]
    makers = _once([person for person, is_helper in people if not is_helper])
    if len(makers) == len(people):
        return makers, []
    return makers, _once([*makers, *(person for person, _ in people)])[len(makers) :]


def life_dates(credits: Iterable[str]) -> dict[str, Life]:
    """The years that some credits give for each person, by the name that `parse_people` gives."""
    found = {}
    for credit in credits:
        start = 0
        for dates in LIFE.finditer(credit[:_LONGEST_CREDIT]):
            if (people := parse_people([credit[start : dates.end()]])) and any(life := life_of(dates[0])):
                found[people[-1]] = life
            start = dates.end()
    return found


def name_words(name: str) -> list[str]:
    """The folded words that tell a person from others: no "Jr.", "Dr." or "PhD"."""
    found = folded_words(name.replace("'", "").replace("’", "").replace("\ufffd", ""))
    return [word for word in found if word not in _TITLES] or found


_TITLES = names.SUFFIXES | names.DEGREES | {"dr", "prof", "sir", "mr", "mrs", "ms", "rev"}


def _once(people: list[str]) -> list[str]:
    found: dict[str, str] = {}
    for person in people:
        found.setdefault(person.lower(), person)
    return list(found.values())


@lru_cache(4096)
def _credited(credit: str, tries: int = 4) -> tuple[tuple[str, bool], ...]:
    """Each person, and whether a helper. Splits until nothing changes, so that a name stays when read again."""
    if len(credit) > _LONGEST_CREDIT or not tries or _SIMPLE.fullmatch(credit):
        return ((credit, False),)
    if (filed := _SIMPLY_FILED.fullmatch(credit)) and _is_plainly_filed(filed[1].lower(), filed[2]):
        return ((f"{credit[filed.end(1) + 2 :]} {filed[1]}", False),)
    people: list[tuple[str, bool]] = []
    for text, opens_with_helpers, last_helpers in stretches(_SPELT_ENTITY.sub(_entity, credit)):
        if _CITED.fullmatch(text) and starts_no_name(text.partition(" ")[0]):
            text = _CITED_JOINT.sub(", ", text)
        groups = [found for group in _GROUPS.split(text) if (found := list(_split(group.strip())))]
        for at, group in enumerate(groups):
            for place, person in enumerate(group):
                is_last = at == len(groups) - 1 and len(group) - place <= last_helpers
                is_helper = is_last or (opens_with_helpers and at == 0)
                again = ((person, False),) if person == credit else _credited(person, tries - 1)
                people += [(name, is_helper or was_helper) for name, was_helper in again]
    return tuple(people)


def _is_plainly_filed(surname: str, given: str | None) -> bool:
    is_other = surname in names.SINGLE or surname in names.ORGANISATION or surname.endswith(("or", "ors"))
    return not is_other and (not given or given.lower() in names.ANY_GIVEN)


def _entity(found: re.Match[str]) -> str:
    return "'" if found[1] == "apos" else "&"


def _split(credit: str) -> Iterator[str]:
    if _is_nobody(credit):
        return
    if _SURNAMES.fullmatch(credit) and not is_organisation(credit):
        surnames = re.split(",? (?:&|and|AND) |, ", credit)
        if all(starts_no_name(name) and not _is_nobody(name) for name in surnames):
            yield from surnames
            return
    if (kin := _RELATIVES.fullmatch(credit)) and _are_relatives(*kin.groups()):
        credit = f"{kin[1]}, {kin[2]}; {kin[1]}, {kin[3]}"
    lead_in = _LEAD_IN.match(credit)
    credit = _DEGREE.sub(r"\1", _DASH_FOR_COMMA.sub(", ", credit))
    if any(map(str.isdigit, credit)):
        credit = _DATED.sub(f"{_HEADING_END};", credit)
    credit = _NO_NAME.sub(";", _BRACKETED.sub(_without_aside, credit))
    if lead_in and credit.startswith(lead_in[0]):
        credit = credit[lead_in.end() :]
    parts = list(filter(str.strip, _STRONG.split(credit)))
    for part in parts:
        for person in _split_part(part, natural=bool(lead_in) and len(parts) == 1):
            people = _RUN_TOGETHER.sub(_parted, trimmed(person)).split(";")
            yield from (it for it in people if not _is_nobody(it))


def _are_relatives(surname: str, first: str, second: str) -> bool:
    """As in "Webb, Henry and Beatrice" and "Opie, I. & P.". Not in "Lee, Ann & Henry James"."""
    is_one_name = " " not in second or second.endswith(".")
    return is_one_name and is_given(f"{first} {second}") and fold(surname) not in names.SINGLE


def _split_part(part: str, natural: bool) -> Iterator[str]:
    is_heading = part.endswith(_HEADING_END)
    part = squeeze(part.replace(_HEADING_END, "")).lstrip("., )]")
    if _is_one_body(part):
        yield part
        return
    for piece in _split_at_and(without_rank(part, is_heading) if "," in part else part):
        yield from split_at_commas(piece, natural=natural, is_heading=is_heading)


def _parted(found: re.Match[str]) -> str:
    is_next = is_given(found[2]) or (found[3].endswith(".") and is_given(found[3]))
    return (
        f"{found[1]};"
        if is_next and not is_given(found[1]) and not is_organisation(found.string)
        else found[0]
    )


def _without_aside(found: re.Match[str]) -> str:
    aside, before, after = found[1], found.string[: found.start()], found.string[found.end() :]
    # "Eliot, T. S. (Thomas Stearns)"
    is_fuller = aside[:1].isupper() and re.search(rf"\b{re.escape(aside[0])}[^,()]*\.[^,()]*$", before[-60:])
    if after.lstrip(", ").startswith(_HEADING_END) or (is_fuller and after.startswith(",")):
        return ""
    # "Twain, Mark [Samuel Clemens]"
    is_after_heading = before.count(",") == 1 and is_given(before.partition(",")[2]) and not after.strip(" .")
    if is_after_heading:
        return ""
    is_aside = is_fuller or not aside or _ASIDE.search(aside) or _STRONG.search(aside) or _AND.search(aside)
    return ";" if is_aside else found[0]


def _is_nobody(text: str) -> bool:
    letters = "".join(folded_words(text))
    return (
        not letters
        or letters.isdigit()
        or letters in names.NOBODY
        or letters in names.DEGREES
        or letters in ("by", "and")
    )


def _is_one_body(text: str) -> bool:
    """As in "Department of Health, Education, and Welfare", where no part after the first is a person."""
    first, *rest = text.split(",")
    if not (rest and " of " in first and is_organisation(first)):
        return False
    return all(map(starts_no_name, " ".join(rest).split())) and not is_organisation(" ".join(rest))


def _split_at_and(text: str) -> list[str]:
    if _WEAK_AND.search(text) and not is_organisation(text):
        text = _WEAK_AND.sub(" and ", text)
    first, *rest = _AND.split(text.removeprefix("and "))
    pieces = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        left, right = pieces[-1].split(), piece.split()
        listed = "," in joint or "," in pieces[-1] or "," in piece
        lone_tail = (
            len(left) > 1 and len(right) == 1 and starts_no_name(left[0]) and fold(piece) not in names.SINGLE
        )
        one_body = (
            is_organisation(piece.partition(",")[0]) and len(pieces[-1].rpartition(",")[2].split()) == 1
        )
        if one_body or (lone_tail and not listed) or (is_organisation(pieces[-1]) and "of" in left):
            pieces[-1] += joint + piece
            continue
        if not listed and len(left) == 1 < len(right) and fold(left[0]) in names.ANY_GIVEN:
            pieces[-1] += f" {right[-1]}"  # "Jan and Stan Berenstain"
        pieces.append(piece)
    return pieces
