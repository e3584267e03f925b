"""Whether the records at a place are the domain's. A site's authors, categories and posts have names too."""

from urllib.parse import urlsplit

from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import key_words, listed, singular
from olera_scrapy.discovery.data.naming import NamedPlace
from olera_scrapy.discovery.data.places import TYPE_KEYS
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain
from olera_scrapy.wrapper.paths.path import flattened

_OWN, _OTHER = "own", "other"


def belongs(named: NamedPlace, judge: Judge, url: str) -> bool:
    """The pages' model decides. What the records are called takes the place of the site's name and markup."""
    domain = judge.domain
    shown = {name: it for name, it in named.fields.items() if it.column.rows}
    others = [domain.fields[name] for name in shown if name != domain.name_field]
    signs = judge.signs_of_domain(shown, named.count)
    is_identified = signs.get("valid identifiers or stored names", 0) > 0.5
    if is_identified and any(it.role == "identifier" for it in others):
        return True
    called = next(filter(None, (_called(it, domain) for it in _names(named, url))), "")
    is_goods = any(it.kind in ("price", "code") for it in others)
    is_described = is_goods or any(it.kind == "count" or it.hints for it in others)
    if called == _OTHER or (not others and (called != _OWN or "name" in named.keys)):
        return False
    if called != _OWN and (
        (listed("of_other_things").meets(list(named.keys)) and not is_described)
        or (vocabulary_of(domain).takes_any_goods and not is_goods)
    ):
        return False
    return judge.chance_of_domain(signs | {"the site's name or address says so": called == _OWN}) >= 0.5


def _names(named: NamedPlace, url: str) -> list[str]:
    """What may say what the records are, the nearest first."""
    types = [it for it in flattened(map(named.place.things[0].get, TYPE_KEYS)) if isinstance(it, str)]
    try:
        folders = urlsplit(url).path.split("/")[::-1][:3]
    except ValueError:
        folders = []
    return [*types, *reversed(named.place.keys), *folders]


def _called(name: str, domain: Domain) -> str:
    """ "" if it does not say. The last noun counts: "book_authors" are no books, and a library has all sorts."""
    words, types = vocabulary_of(domain), {it.lower() for it in domain.types}
    for word in reversed(key_words(name.rpartition("/")[2])):
        if word in listed("institutions"):
            continue
        if word in types or words.names_domain(word) or words.names_domain(singular(word)):
            return _OWN
        if word in listed("other_things") or (word in listed("goods") and not words.takes_any_goods):
            return _OTHER
    return ""
