"""What the links of a navigation feed promise, by their relations, titles and addresses."""

from collections.abc import Sequence
from functools import cache
from urllib.parse import urlsplit

from olera_scrapy.bibliographic.opds import OpdsLink
from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import fold, folded_words
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.context import Context
from olera_scrapy.site import same_site


def _words(text: str) -> frozenset[str]:
    return frozenset(fold(text).split())


_ALL = _words(
    "all everything complete full entire whole alle alles gesamter tous toutes tout complet todos todas todo "
    "completo tutti tutte alla kaikki wszystkie všechny все всі 全部 所有书籍 すべて"
)
_IN_ORDER = _words(
    "alphabetical alphabetic alphabetically az title titles alphabetisch alphabetische titel alphabétique "
    "titre titres alfabético título títulos alfabetico titolo titoli alfabetisch алфавиту названию"
)
_STOCK = _words(
    "catalog catalogue library collection publications ebooks works items entries katalog catálogo"
)
_FILLING = _words("by the in our of list browse sorted order index nach par les des los por i gli os op по e")
_NEW = _words("new newest recent recently latest added neu neue nouveautés récents novedades novità новые")
_CHOSEN = _words(
    "popular hot top best bestsellers featured recommended rated picks favorites favourites beliebte"
)
_NARROW = _words("author authors series publisher publishers autoren auteurs autores autori авторы")
_CHANCE = _words("random discover zufällige aléatoire")


def _said(link: OpdsLink) -> set[str]:
    title = fold(link.title[:200]).replace("a-z", "az").replace("a–z", "az").replace("a to z", "az")
    return {word for word in folded_words(title) if not word.isdigit()} - _FILLING


@cache
def _nouns(domain: Domain) -> frozenset[str]:
    return _STOCK | _words(f"{domain.singular} {domain.plural} {' '.join(domain.nouns)}")


def to_everything(links: Sequence[OpdsLink], domain: Domain) -> OpdsLink | None:
    """ "All books" or "By title", and not "All authors". Beside "All audiobooks", "All e-books" is not all."""
    nouns = _nouns(domain)
    fitting = [link for link in links if _said(link) <= _ALL | _IN_ORDER | nouns]
    outright = [link for link in fitting if _said(link) & _ALL]
    if len(outright) > 1 and len({frozenset(_said(link) & nouns) for link in outright}) > 1:
        return None
    in_order = [link for link in fitting if _said(link) & _IN_ORDER]
    named = [
        it for it in fitting if _ALL & set(folded_words(urlsplit(it.url).path.rstrip("/").rpartition("/")[2]))
    ]
    return next(iter(outright or in_order or named), None)


def names_the_stock(link: OpdsLink, domain: Domain) -> bool:
    return bool(said := _said(link)) and said <= _nouns(domain) | _ALL


def is_selection(link: OpdsLink) -> bool:
    rels = ("sort/", "featured", "recommended")
    return bool(_said(link) & (_NEW | _CHOSEN)) or any(part in rel for rel in link.rels for part in rels)


def followed(links: Sequence[OpdsLink], context: Context) -> list[OpdsLink]:
    """Those that are worth following, the ones with most publications for a request first."""

    def rank(link: OpdsLink) -> int:
        if names_the_stock(link, context.domain):
            return 0
        if _said(link) & _NEW or any(rel.endswith("sort/new") for rel in link.rels):
            return 1
        return 4 if is_selection(link) else 3 if _said(link) & _NARROW else 2

    def is_wanted(link: OpdsLink) -> bool:
        is_own = any(rel.endswith(("/shelf", "/subscriptions", "/facet")) for rel in link.rels)
        is_chance = _said(link) & _CHANCE and _said(link) <= _CHANCE | _nouns(context.domain)
        is_feed = not link.type or link.is_feed or link.type.endswith(("json", "xml"))
        is_safe = same_site(context.start, link.url) and not is_harmful_link(link.url)
        return bool(is_feed and is_safe and not is_own and not is_chance)

    return sorted(filter(is_wanted, links), key=rank)
