"""What identifies a listing, and which listings of one ISBN are plainly not the same book."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from unicodedata import name as character_name

from olera_scrapy.domain.model import Domain, Field, Record
from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.text import as_list, comparable_code, folded_words
from olera_scrapy.integrate.persons import close, parse_name
from olera_scrapy.integrate.titles import parse_title

_COMPANY_FORMS = word_set("inc incorporated ltd limited llc plc co company corp corporation gmbh ag kg")
_MOST_BOOKS = 20
"""An ISBN on more books is a placeholder. Under it, only the same main title and surnames are one book."""


def identifier_of(values: Record, domain: Domain) -> str | None:
    """In the form in which it is compared. One that holds `within` another field is none without that."""
    field = _identifying(domain)
    if field is None or field.name not in values:
        return None
    text = str(values[field.name])
    code = (comparable_code(text) or text) if field.kind == "code" else text
    if not field.within:
        return code
    words = folded_words(" ".join(as_list(values.get(field.within))))
    scope = "".join([*words[:1], *(word for word in words[1:] if word not in _COMPANY_FORMS)])
    return f"{scope} {code}" if scope else None


@cache
def _identifying(domain: Domain) -> Field | None:
    return domain.fields.get(domain.field_for("identifier") or "")


@dataclass(frozen=True, order=True, slots=True)
class _Description:
    main: tuple[str, ...]
    surnames: tuple[str, ...]
    title: tuple[str, ...]
    people: tuple[str, ...]
    """The words of their names, without initials."""


def books_under(listings: Sequence[tuple[str, Record]], domain: Domain) -> list[list[int]]:
    """The places of the (site, values) of one identifier, book by book. Their order does not matter."""
    field, everything = _identifying(domain), [list(range(len(listings)))]
    # Shops name one product in too many ways for a name to speak against its code.
    if field is None or field.kind != "isbn":
        return everything
    if len({values[domain.name_field] for _, values in listings if domain.name_field in values}) < 2:
        return everything
    places: dict[_Description, list[int]] = defaultdict(list)
    for place, (_, values) in enumerate(listings):
        places[_describe(values, domain)].append(place)

    def backing(family: list[_Description]) -> int:
        return len({listings[place][0] for each in family for place in places[each]})

    if families := _families(sorted(places)):
        books = _reconciled(families, backing)
    else:
        books = [list(some) for _, some in groupby(sorted(places), lambda it: (it.main, it.surnames))]
    return [[place for each in book for place in places[each]] for book in books]


def _families(described: list[_Description]) -> list[list[_Description]]:
    """Those that are akin, also through others. None if there are too many."""
    families: list[list[_Description]] = []
    for each in described:
        akin = [it for it in families if any(_are_akin(each, other) for other in it)]
        families = [it for it in families if it not in akin] + [[*chain(*akin), each]]
        if len(families) > _MOST_BOOKS:
            return []
    return families


def _reconciled(
    families: list[list[_Description]], backing: Callable[[list[_Description]], int]
) -> list[list[_Description]]:
    """Those that say too little to contradict any other come last, and follow the most sites."""

    def clash(a: list[_Description], b: list[_Description]) -> bool:
        return a is not b and any(_are_different(x, y) for x in a for y in b)

    books: list[list[_Description]] = []
    for family in sorted(families, key=lambda it: (not any(clash(it, x) for x in families), -backing(it))):
        fitting = sorted((it for it in books if not clash(family, it)), key=backing)
        if len(fitting) == 1 or (fitting and backing(fitting[-1]) > backing(fitting[-2])):
            fitting[-1] += family
        else:
            books.append(list(family))
    return books


def _describe(values: Record, domain: Domain) -> _Description:
    title = parse_title(str(values.get(domain.name_field, "")))
    credited = (domain.field_for("creator"), domain.contributor_field)
    names = [name for it in credited for name in map(parse_name, as_list(values.get(it or ""))[:20]) if name]
    people = {word for name in names for word in name if len(word) > 1}
    return _Description(
        title.main,
        tuple(sorted({name[-1] for name in names if len(name[-1]) > 1})),
        (*title.whole, *sorted(title.notes)),
        tuple(sorted(people)),
    )


def _are_akin(a: _Description, b: _Description) -> bool:
    """They have a person in common, be it in the other's title, or much of the title."""
    for one, other in ((a, b), (b, a)):
        if _found(one.surnames, (*other.people, *other.title)) or 2 * _found(one.main, other.title) > len(
            one.main
        ):
            return True
        if one.main and "".join(one.main) in ("".join(other.main), "".join(word[0] for word in other.main)):
            return True
    return not (a.people and b.people) and bool(_found(a.title, b.title) or _found(b.title, a.title))


def _are_different(a: _Description, b: _Description) -> bool:
    """Of two that are not akin. Texts in two scripts may be one text, translated or transcribed."""
    if not (a.title and b.title):
        return False
    if a.surnames and b.surnames and _script(a.surnames) == _script(b.surnames):
        return True
    return _script(a.title) == _script(b.title)


def _found(words: tuple[str, ...], among: tuple[str, ...]) -> int:
    """How many of the words are there, also misspelt or shortened."""
    return sum(
        any(close(word, it) or (len(word) > 2 and it.startswith(word) and word.isalpha()) for it in among)
        for word in words
    )


def _script(words: tuple[str, ...]) -> str:
    letter = next((sign for word in words for sign in word if sign.isalpha()), "a")
    script = character_name(letter, "").partition(" ")[0]
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script
