"""Splitting a credit such as "Yacht, Carol/ Crosson, Susan (EDT)" into people."""

import re
from collections.abc import Iterable, Iterator

from olera_scrapy.domain import names
from olera_scrapy.domain.lives import LIFE, Life, life_of
from olera_scrapy.domain.text import fold, folded_words, squeeze

_LONGEST_CREDIT = 5000
_ROLE = (
    r"(?:(?:series |general |volume |contributing |goodreads |co-?)?(?:authors?|editors?)|translators?"
    r"|illustrators?|narrators?|contributors?|compilers?|photographers?|foreword|introduction|preface|afterword"
    r"|auteur|autora?|autore|herausgeber|übersetzer|traducteur|traductor|illustrateur|hrsg)"
)
_DONE = (
    r"(?:written|edited|translated|illustrated|compiled|narrated|read|selected|adapted|revised|retold|created"
    r"|introduced|foreword|introduction|preface|afterword|illustrations|contributions?|photographs)"
)
_BRACKETED = re.compile(r"[(\[（]([^()\[\]（）]{0,200})[)\]）]")
_ASIDE = re.compile(
    rf"(?i)\b(?:{_ROLE}|{_DONE}|eds?|edt|cor|con|trn|ilt|frw|int|com|nrt|pht|adp|aut|trans|tr|ill|illus|hg|dir"
    r"|with|trad|others|al|university|college|institute|by|reader|artist|designer|creator|adapter)\b|[\d,著编編译譯訳]"
)
_ROLES = re.compile(
    rf"(?i)\b(?:with (?:an? )?(?:new )?)?{_DONE}(?: (?:and|&) {_DONE})? by\b:?|\b{_ROLE}(?:\(s\))? ?[:-]"
    rf"|(?:,| -) ?(?:{_ROLE}|eds?\.|trans\.|comp\.|ill\.)\.?(?= ?(?:[,;/|&]|and |$))"
    r"|\bet\.? al\b\.?|\b(?:and|&) (?:\d+ )?(?:others?|more)\b|, u\. ?a\.|\.\.\.|…"
    r"|(?:^|(?<=[;,] ))by\b:?|(?<= )by(?= ?[(;])|<br ?/?>"
    r"|[ /]?(?:[编編]?著|主[编編]|[译譯訳])(?=[ ,;、]|$)"
)
_LEAD_IN = re.compile(
    r"(?:von|par|por|door|di|de|av|af):? (?=[A-ZÀ-Þ][^ ,]* [^,])|[Bb][Yy]:? |(?:作者|著者|[Аа]втор) ?[:：]"
)
_DEGREE = re.compile(r"(?<=[a-z]{2} )(?:Ph\.? ?D\.?|M\.D\.|MD)(?= ?(?:[,;&/]|and |$))")
_STRONG = re.compile(
    r"[;；|/、，#•·](?<![^\x00-\u2e7f]·)(?<!</)|(?<=[a-z.])BR(?=[A-Z])| & (?!(?:Sons?|Co|Company|Associates)\b)| \+ "
)
_AND = re.compile(r"(,? (?:and|AND|with|und|et|и) )")
# These also join the two surnames of one person: "Ortega y Gasset", "Costa e Silva".
_WEAK_AND = re.compile(r" (?:y|e|en|och|og) (?=[A-ZÀ-Þ][^ ,;]* (?!y |e |en )\w)")
_SIMPLE = re.compile(r"(?:[A-Z][a-z]+ |(?:[A-Z]\.)+ ){1,3}[A-Z][a-z]+")
_GLUED = re.compile(r"(?<=[a-z]{3})(?<!Mac)(?<!Van)(?<!Fitz)(?=[A-Z][a-z]+, )|(?<= [A-Z]\.)(?=[A-Z][a-z]+, )")
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?)+[^\W\d_]?|[^\W\d_]")
_WORDS_OF_PLACEHOLDERS = ("Not ", "No ", "By ", "Author ", "Unknown ", "Edited ", "Written ")


def parse_people(credits: Iterable[str]) -> list[str]:
    """The people in some credits, each once, given name first, without roles and placeholders."""
    people: dict[str, str] = {}
    for credit in credits:
        for person in _settled(credit, tries=4):
            people.setdefault(person.lower(), person)
    return list(people.values())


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


def _settled(credit: str, tries: int) -> Iterator[str]:
    """Splits until nothing changes, so that a name which is given back stays as it is when read again."""
    if (
        len(credit) > _LONGEST_CREDIT
        or not tries
        or (_SIMPLE.fullmatch(credit) and not credit.startswith(_WORDS_OF_PLACEHOLDERS))
    ):
        yield credit
    else:
        for person in _split(credit):
            yield from [person] if person == credit else _settled(person, tries - 1)


def _split(credit: str) -> Iterator[str]:
    if _is_nobody(credit):
        return
    credit = credit.replace("andamp;", "&")  # An &amp; whose & was spelt out.
    lead_in = _LEAD_IN.match(credit)
    credit = _ROLES.sub(";", _BRACKETED.sub(_without_aside, LIFE.sub(";", _DEGREE.sub("", credit))))
    if lead_in and credit.startswith(lead_in[0]):
        credit = credit[lead_in.end() :]
    parts = list(filter(str.strip, _STRONG.split(credit)))
    for part in parts:
        for piece in _split_at_and(squeeze(part)):
            for person in _split_at_commas(piece, natural=bool(lead_in) and len(parts) == 1):
                if not _is_nobody(person := _trimmed(person)):
                    yield person


def _without_aside(found: re.Match[str]) -> str:
    return ";" if _ASIDE.search(found[1]) or _STRONG.search(found[1]) or _AND.search(found[1]) else found[0]


def _is_nobody(text: str) -> bool:
    letters = "".join(folded_words(text))
    return (
        not letters
        or letters.isdigit()
        or letters in names.NOBODY
        or letters in names.DEGREES
        or letters == "by"
    )


def _is_organisation(text: str) -> bool:
    return not names.ORGANISATION.isdisjoint(folded_words(text))


def _split_at_and(text: str) -> list[str]:
    if _WEAK_AND.search(text) and not _is_organisation(text):
        text = _WEAK_AND.sub(" and ", text)
    first, *rest = _AND.split(text.removeprefix("and "))
    pieces = [first]
    for joint, piece in zip(rest[::2], rest[1::2], strict=True):
        left, right = pieces[-1].split(), piece.split()
        listed = "," in joint or "," in pieces[-1] or "," in piece
        lone_tail = (
            len(left) > 1 and len(right) == 1 and _starts_no_name(left[0]) and fold(piece) not in names.SINGLE
        )
        one_body = (
            _is_organisation(piece.partition(",")[0]) and len(pieces[-1].rpartition(",")[2].split()) == 1
        )
        if one_body or (lone_tail and not listed) or (_is_organisation(pieces[-1]) and "of" in left):
            pieces[-1] += joint + piece
            continue
        if not listed and len(left) == 1 < len(right) and fold(left[0]) in names.GIVEN:
            pieces[-1] += f" {right[-1]}"  # "Jan and Stan Berenstain"
        pieces.append(piece)
    return pieces


def _starts_no_name(word: str) -> bool:
    return fold(word) not in names.GIVEN and not _INITIALS.fullmatch(word)


def _split_at_commas(text: str, natural: bool) -> Iterator[str]:
    """Commas part people ("Ann Lee, Bo Ek"), or a surname from given names ("Lee, Ann, Ek, Bo")."""
    if "," not in text:
        yield text
        return
    parts: list[str] = []
    suffixes: dict[int, str] = {}
    for part in map(str.strip, _unglued(text).split(",")):
        letters = "".join(folded_words(part))
        if letters in names.SUFFIXES and parts:
            suffixes[len(parts) - 1] = f" {part}"
        elif letters and letters not in names.DEGREES:
            parts.append(part)
    if len(parts) > 2 and all(" " not in part for part in parts) and not any(map(_is_given, parts[1::2])):
        natural = True  # "Aho, Sethi, Ullman"
    if len(parts) > 2 and any(map(_is_full_name, parts[::2])) and not any(map(_ends_in_initial, parts)):
        natural = True  # "Ann Lee, Pociao, Bo Ek"
    at = 0
    while at < len(parts):
        part, following = parts[at], parts[at + 1] if at + 1 < len(parts) else ""
        if not following or not _is_inverted(part, following, natural, len(parts) > 2):
            yield part + suffixes.get(at, "")
            at += 1
            continue
        given = following.split()
        if len(given) > 1 and at + 2 < len(parts) and _runs_on(given, parts[at + 2]):
            parts[at + 1] = given.pop()  # "Shukla, Dharma Schmidt, Bobby"
            yield f"{' '.join(given)} {part}{suffixes.get(at, '')}"
            at += 1
        else:
            yield f"{_trimmed(following)} {part}{suffixes.get(at, '')}{suffixes.get(at + 1, '')}"
            at += 2


def _unglued(text: str) -> str:
    """Puts back the line breaks that a feed lost, as in "Lee, AnnEk, Bo"."""
    first, *middle, last = text.split(",")
    if _is_surname(first) and not _is_full_name(last):
        middle = [_GLUED.sub(", ", f"{part}, ", count=1)[:-2] for part in middle]
    return ",".join([first, *middle, last])


def _is_full_name(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and not _starts_no_name(words[0]) and _starts_no_name(words[-1].rstrip("."))


def _ends_in_initial(text: str) -> bool:
    return bool(_INITIALS.fullmatch(text.split()[-1]))


def _is_given(text: str) -> bool:
    """Whether every word is an initial or a common given name."""
    return not any(
        _starts_no_name(word.rstrip(".")) and fold(word) not in names.PARTICLES for word in text.split()
    )


def _is_surname(text: str) -> bool:
    return all(fold(word).rstrip(".") in names.PARTICLES for word in text.split()[:-1])


def _is_inverted(part: str, following: str, natural: bool, in_list: bool) -> bool:
    """Whether `part` is a surname and `following` its given names."""
    if fold(part) in names.SINGLE or _is_organisation(f"{part} {following}"):
        return False
    if max(part + following) > "\u2e7f" and "\ufffd" not in part + following:
        return False  # Chinese, Japanese and Korean names are not inverted with a comma.
    is_one_word = " " not in following
    if natural:
        return _is_surname(part) and (_ends_in_initial(following) or (is_one_word and _is_given(following)))
    if _is_surname(part):
        return True
    if not _starts_no_name(part.split()[0]) or fold(following) in names.SINGLE:
        return False
    # "García Márquez, Gabriel"
    return _ends_in_initial(following) or (is_one_word and (_is_given(following) or not in_list))


def _runs_on(given: list[str], following: str) -> bool:
    """Whether the last of these given names is in truth the next person's surname."""
    last = given[-1]
    if _INITIALS.fullmatch(last):
        return False
    if _is_surname(following):
        return _is_given(following) and not _is_given(last)
    return not _is_given(last) or not _starts_no_name(following.split()[0])


def _trimmed(name: str) -> str:
    name = name.strip(" ,:-–*").removesuffix(" and").removesuffix(" AND").removesuffix(" &")
    last = name.rpartition(" ")[2]
    is_full_stop = (
        last.endswith(".")
        and last.count(".") == 1
        and len(last) > 3
        and fold(last[:-1]) not in names.SUFFIXES
    )
    return name[:-1] if is_full_stop else name
