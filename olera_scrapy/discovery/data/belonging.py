"""Whether the records at a place are the domain's. A site's authors, categories and posts have names too."""

from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import key_words, listed, singular
from olera_scrapy.discovery.data.naming import NamedPlace
from olera_scrapy.discovery.data.places import TYPE_KEYS
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.wrapper.paths.path import flattened, select

_OWN, _OTHER = "own", "other"


def belongs(named: NamedPlace, judge: Judge, url: str) -> bool:
    """The pages' model decides. What the records are called takes the place of the site's name and markup."""
    domain, names = judge.domain, _names(named, url)
    others = [it.field for it in named.fields.values() if it.field.name != domain.name_field]
    roles = {it.role for it in others}
    signs = judge.signs_of_domain({name: it.named for name, it in named.fields.items()}, named.count)
    holders = map(judge.reader.of_key, [*named.place.keys, *_folders(url)[:1]])
    if "creator" not in roles and any(it.field == domain.field_for("creator") for it in holders):
        return False  # They are listed under their author, whom they would lose.
    if _holds_the_records(named):
        return False
    if "identifier" in roles and signs.get("valid identifiers or stored names", 0) > 0.5:
        return True
    called = next(filter(None, (_called(it, domain) for it in names)), "")
    is_goods = any(it.kind in ("price", "code") for it in others)
    is_described = is_goods or any(it.kind in ("count", "decimal") or it.hints for it in others)
    is_bare = named.fields[domain.name_field].leaf.words[-1:] != [domain.name_field]
    if called == _OTHER or (not others and (called != _OWN or is_bare or not named.place.is_list)):
        return False
    if not is_described and listed("feeds").meets(named.place.keys[:1]):
        return False
    if called != _OWN and not is_described and _is_like_other_things(named, domain, is_bare):
        return False
    if called != _OWN and not is_goods and vocabulary_of(domain).takes_any_goods:
        return False
    return judge.chance_of_domain(signs | {"the site's name or address says so": called == _OWN}) >= 0.5


def _holds_the_records(named: NamedPlace) -> bool:
    """A list's own name, with the authors and the identifiers of all that it lists."""
    leaves = [it.leaf for it in named.fields.values() if it.field.role in ("creator", "identifier")]
    if named.place.is_list or len(leaves) < 2 or not all(it.in_list for it in leaves):
        return False
    shared = tuple(
        step for step, *others in zip(*(it.path for it in leaves), strict=False) if {step} == {*others}
    )
    return leaves[0].path[: len(shared)] == shared and len(select(shared, named.place.things[0])) > 1


def _is_like_other_things(named: NamedPlace, domain: Domain, is_bare: bool) -> bool:
    """A post has a body, and a date that is refused for its time of day. Anything has a "name" and an author."""
    depth, dated = len(named.fields[domain.name_field].leaf.path), field_of_kind(domain, "date")
    own = [leaf for leaf in named.leaves if len(leaf.path) <= depth]
    return any(listed("of_other_things").meets(leaf.words) for leaf in own) or (
        dated not in named.fields
        and (any(leaf.meaning.field == dated for leaf in own) or (is_bare and not named.place.is_list))
    )


def _names(named: NamedPlace, url: str) -> list[str]:
    """What may say what the records are, the nearest first."""
    types = [it for it in flattened(map(named.place.things[0].get, TYPE_KEYS)) if isinstance(it, str)]
    return [*types, *reversed(named.place.keys), *_folders(url)[:3]]


def _folders(url: str) -> list[str]:
    """Those of its path that are words, the last first."""
    return [it for it in reversed(url.partition("?")[0].split("/")[3:]) if key_words(it)]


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
