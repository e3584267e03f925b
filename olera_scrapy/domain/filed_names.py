"""What the commas in a credit do: part people, put a surname first, or add a title of rank."""

from collections.abc import Iterator

from olera_scrapy.domain import names
from olera_scrapy.domain.patterns import late
from olera_scrapy.domain.text import fold, folded_words

_GLUED = late(
    r"(?:(?<=[a-z]{3})|(?<=\b[A-Z][a-z]{2}))(?<!Mac)(?<!Van)(?<!Fitz)(?<!Del)(?=(?:Mc)?[A-Z][a-z]+, )"
    r"|(?<=[ .][A-Z]\.)(?=[A-Z][A-Za-z]+, )"
)
_INITIALS = late(r"(?:[^\W\d_]\.-?)+[^\W\d_]?|[^\W\d_]")
_CAPITAL = "[A-ZÀ-ÞА-ЯЁČŠŽŁ]"
_INITIALS_LAST = late(
    rf"(\D{{2,40}}?) ((?:{_CAPITAL}\.[ -]?){{1,3}}{_CAPITAL}?|{_CAPITAL}{{1,3}})\.?( [JS]r\.?)?"
)
_JUNIOR = late(r" [JS]n?r\.?$")
_COMPANY_FORMS = ("S.A.", "S.L.", "B.V.", "N.V.", "A.G.")
_TITLE = (
    r"sir|dame|saint|st\.|pope|emperor|empress|baroness|countess|duchess|viscount(?:ess)?|marquess|marquise?"
    r"|vicomte|comte(?:sse)?|duc|marqués|gräfin|freiherr|freifrau|archbishop|cardinal|blessed|venerable|apostle"
    r"|pseud\.?|pseudonym|dalai lama \w+|heiliger?|papst|empereur|emperador|bart\.|граф|князь"
)
# These are also surnames or given names.
_NAME_OR_TITLE = (
    r"king|queen|prince(?:ss)?|duke|earl|count|baron|lord|lady|bishop|abbot|graf|kaiser|könig|roi|reine|rey|reina"
    r"|conde|sant[oa]|papa|father|mother|sister|brother|rabbi|sultan|swami|captain|mrs?|miss|madame|dr|prof(?:essor)?"
    r"|rev"
)
_OF = r" (?:of|de|du|von|zu|di|van|d['’]|consort of)"
_RANK = late(
    rf"(?i)(?:\d+(?:st|nd|rd|th) |holy roman |grand |crown )?"
    rf"(?:(?P<sure>(?:{_TITLE})(?:{_OF}.*)?|(?:{_NAME_OR_TITLE}){_OF}[ '’]\w.*)"
    rf"|(?:{_NAME_OR_TITLE})(?:{_OF})?)\.?"
)
_BYNAME = late(r"(?:(?:of|the|da|de|von|van|der|le|el|à) |d['’])[^\Wa-z\d].*|[IVX]{2,5}")


def split_at_commas(text: str, *, natural: bool, is_heading: bool) -> Iterator[str]:
    """Commas part people ("Ann Lee, Bo Ek"), or a surname from given names ("Lee, Ann, Ek, Bo").

    `natural` if given names are likely to come first, and `is_heading` if life dates followed.
    """
    if "," not in text:
        yield _initials_first(text, in_list=False) or text
        return
    unglued = _unglued(text)
    parts: list[str] = []
    suffixes: dict[int, str] = {}
    for part in map(str.strip, unglued.split(",")):
        letters = "".join(folded_words(part))
        if (letters in names.SUFFIXES or part in ("père", "fils")) and parts:
            suffixes[len(parts) - 1] = f" {part}"
        elif letters and letters not in names.DEGREES:
            parts.append(part)
    cited = [_initials_first(part, in_list=len(parts) > 1) for part in parts]
    if all(cited[:2]):
        yield from ((cited[at] or part) + suffixes.get(at, "") for at, part in enumerate(parts))
    elif len(parts) == 2 and is_heading and not _is_body(*parts) and not _is_two_people(*parts):
        yield _spoken(*parts) + "".join(suffixes.values())
    elif not natural and not suffixes and _is_chain(parts):
        yield from _unchained(parts)
    else:
        yield from _paired(parts, suffixes, natural or (unglued == text and _is_natural_list(parts)))


def without_rank(text: str, is_heading: bool) -> str:
    """Gives "Pliny the Elder" for "Pliny, the Elder", and "Scott, Walter" for "Scott, Walter, Sir"."""
    first, *rest = [part.strip() for part in text.strip(" ,").split(",")]
    parts, has_rank = [first], False
    for at, part in enumerate(rest, 1):
        rank = _RANK.fullmatch(part)
        is_last = all(map(_RANK.fullmatch, rest[at:]))
        # Not in "Ellington, Duke", nor in "Aho, Sethi, King".
        follows_name = has_rank or (
            is_heading and " " in first if at == 1 else is_heading or is_given(parts[-1].partition(" ")[0])
        )
        if rank and (rank["sure"] or (is_last and follows_name)):
            has_rank = True
        elif len(parts) == 2 and not rest[at:] and _is_epithet(part, parts, is_heading):
            continue
        elif at == 1 and is_last and _BYNAME.fullmatch(part) and _takes_byname(first, part):
            parts[0] += f" {part}"
        else:
            parts.append(part)
    # Saints are filed under their given names: "Thomas, Aquinas, Saint".
    if "Saint" in map(trimmed, rest) and len(parts) == 2 and is_given(first) and not is_given(parts[1]):
        return " ".join(parts)
    return ", ".join(parts) if len(parts) <= len(rest) else text


def _is_epithet(part: str, name: list[str], is_heading: bool) -> bool:
    """Whatever a heading adds to a surname and given names: "Smith, John, of Glasgow"."""
    if not part or _is_full_name(part) or fold(part).rstrip(".") in (*names.SUFFIXES, "pere", "fils"):
        return False
    is_lower = part[0].islower() and not (" " in part and _is_surname(part) and part.split()[-1].istitle())
    is_filed = is_heading or (is_lower and is_given(name[1]))
    return is_filed and (is_lower or is_given(name[1])) and not _is_full_name(name[0]) and not is_given(part)


def _takes_byname(name: str, byname: str) -> bool:
    """Not in "Ann Lee, de Vries"."""
    return " " not in name or byname.startswith(("of ", "the ")) or " " not in byname


def _initials_first(text: str, in_list: bool) -> str:
    """Gives "B.W. Kernighan" for "Kernighan B.W.", or "". Only among its like does "Kernighan BW" count."""
    found = _INITIALS_LAST.fullmatch(text)
    if not found:
        return ""
    surname, initials = found[1], found[2].strip()
    is_dotted = "." in initials
    if in_list:
        fits = (is_dotted or not surname.isupper()) and (_is_surname(surname) or surname.count(" ") == 1)
    else:
        fits = (
            is_dotted and _is_surname(surname) and starts_no_name(surname) and initials not in _COMPANY_FORMS
        )
    if not fits or not surname.strip() or _ends_in_initial(surname) or is_organisation(surname):
        return ""
    return f"{initials if is_dotted else '.'.join(initials) + '.'} {surname}{found[3] or ''}"


def _is_body(first: str, second: str) -> bool:
    """Not "Service, Robert W.", whose surname only sounds like one."""
    if not is_organisation(f"{first} {second}"):
        return False
    has_initial = second.endswith(".") and _ends_in_initial(second) and not second.endswith(_COMPANY_FORMS)
    return " " in first or not (is_given(second) or (has_initial and not is_organisation(second)))


def is_filed_person(heading: str) -> bool:
    """Whether a heading with a word such as "Service" or "Press" is a surname and given names."""
    first, second, *_ = [*map(str.strip, heading.partition("(")[0].split(",")), ""]
    return bool(second) and " " not in first and not _is_body(first, second)


def _is_two_people(first: str, second: str) -> bool:
    return _is_full_name(first) and " " in second and not is_given(second)


def _spoken(surname: str, given: str) -> str:
    given = trimmed(given)
    if _is_east_asian(surname + given):
        return f"{surname} {given}"
    if junior := _JUNIOR.search(given):
        return f"{given[: junior.start()]} {surname}{junior[0]}"
    # A peer's heading repeats the name: "Byron, George Gordon Byron".
    return given if given.endswith(f" {surname}") else f"{given} {surname}"


def _is_east_asian(text: str) -> bool:
    return max(text) > "\u2e7f" and "\ufffd" not in text


def _is_chain(parts: list[str]) -> bool:
    """Whether only spaces part the people, as in "Lee, Ann Ek, Bo Day, Cy"."""
    if len(parts) < 3 or not _is_surname(parts[0]) or fold(parts[0]) in names.SINGLE:
        return False
    links = not any(_ends_in_initial(part) or _is_surname(part) for part in parts[1:-1])
    return links and (is_given(parts[-1]) or " " not in parts[-1]) and not is_organisation(" ".join(parts))


def _unchained(parts: list[str]) -> Iterator[str]:
    surname = parts[0]
    for part in parts[1:-1]:
        words = part.split()
        cut = next(at for at in range(1, len(words)) if _is_surname(" ".join(words[at:])))
        yield f"{' '.join(words[:cut])} {surname}"
        surname = " ".join(words[cut:])
    yield f"{trimmed(parts[-1])} {surname}"


def _is_natural_list(parts: list[str]) -> bool:
    if len(parts) < 3:
        return False
    if all(" " not in part for part in parts):  # "Aho, Sethi, Ullman"
        return not any(is_given(part) or (len(part) == 2 and part.isupper()) for part in parts[1::2])
    # "Ann Lee, Pociao, Bo Ek"
    return any(map(_is_full_name, parts[::2])) and not any(map(_ends_in_initial, parts))


def _paired(parts: list[str], suffixes: dict[int, str], natural: bool) -> Iterator[str]:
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
            yield f"{_spoken(part, following)}{suffixes.get(at, '')}{suffixes.get(at + 1, '')}"
            at += 2


def _unglued(text: str) -> str:
    """Puts back the line breaks that a feed lost, as in "Lee, AnnEk, Bo"."""
    first, *middle, last = text.split(",")
    if _is_surname(first) and not _is_full_name(last):
        middle = [_GLUED.sub(", ", f"{part}, ", count=1)[:-2] for part in middle]
    return ",".join([first, *middle, last])


def _is_full_name(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and not starts_no_name(words[0]) and starts_no_name(words[-1].rstrip("."))


def _ends_in_initial(text: str) -> bool:
    return bool(_INITIALS.fullmatch(text.split()[-1]))


def is_given(text: str) -> bool:
    """Whether every word is an initial or a common given name."""
    return not any(
        starts_no_name(word.rstrip(".")) and fold(word) not in names.PARTICLES for word in text.split()
    )


def _is_surname(text: str) -> bool:
    return all(fold(word).rstrip(".") in names.PARTICLES for word in text.split()[:-1])


def _is_inverted(part: str, following: str, natural: bool, in_list: bool) -> bool:
    """Whether `part` is a surname and `following` its given names."""
    is_roman = following.endswith("us") and "us " in following  # "Cicero, Marcus Tullius"
    if (fold(part) in names.SINGLE and not is_roman) or _is_body(part, following):
        return False
    if _is_east_asian(part + following):
        return False  # Chinese, Japanese and Korean names are not inverted with a comma.
    is_one_word = " " not in following
    if natural:
        return _is_surname(part) and (_ends_in_initial(following) or (is_one_word and is_given(following)))
    if _is_surname(part):
        return True
    if fold(following) in names.SINGLE:
        return False
    if not starts_no_name(part.split()[0]):
        # "Martín Gaite, Carmen", but not "Ann Lee, Henry James"
        return not in_list and is_one_word and is_given(following) and "." not in part and len(following) > 2
    # "García Márquez, Gabriel"; "Caballero Bonald, José Manuel", but not "Zadie Smith, Henry James"
    last = fold(following.split()[-1])
    is_all_given = is_given(following) and (is_one_word or last not in names.ALSO_SURNAMES)
    return _ends_in_initial(following) or is_all_given or (is_one_word and not in_list)


def _runs_on(given: list[str], following: str) -> bool:
    """Whether the last of these given names is in truth the next person's surname."""
    last = given[-1]
    if _INITIALS.fullmatch(last):
        return False
    if _is_surname(following):
        return is_given(following) and not is_given(last)
    return not is_given(last) or not starts_no_name(following.split()[0])


def trimmed(name: str) -> str:
    name = name.strip(" ,:-–*").removesuffix(" and").removesuffix(" AND").removesuffix(" &")
    last = name.rpartition(" ")[2]
    is_full_stop = (
        last.endswith(".")
        and last.count(".") == 1
        and len(last) > 3
        and fold(last[:-1]) not in names.SUFFIXES
    )
    return name[:-1] if is_full_stop else name


def starts_no_name(word: str) -> bool:
    return fold(word) not in names.ANY_GIVEN and not _INITIALS.fullmatch(word)


def is_organisation(text: str) -> bool:
    return not names.ORGANISATION.isdisjoint(folded_words(text))
