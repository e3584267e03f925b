"""OPDS 1 and 2: a feed's publications, and its ways to other feeds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from olera_scrapy.bibliographic.credits import AUTHOR, by_role, credit
from olera_scrapy.bibliographic.description import Description, described, language_code
from olera_scrapy.bibliographic.dublin_core import (
    credits_of,
    day_of,
    is_dublin_core,
    is_moment,
    isbn_in,
    isbn_of,
)
from olera_scrapy.bibliographic.elements import name_of, text_at, text_in
from olera_scrapy.domain.catalogue import stated_pages
from olera_scrapy.page import Page, join_url

if TYPE_CHECKING:
    from lxml.etree import _Element

ATOM_PUBLISHED = "atomPublished"
"""By the standard, the day on which the entry was added. Some servers give the publication's."""
WHOLE_ENTRY = "entry"
"""The address of the complete entry, where this one is partial."""
_ACQUISITION = "http://opds-spec.org/acquisition"
_SIGN = re.compile(r"opds-spec\.org|opds-catalog")
_NO_WAY_DOWN = {
    "related",
    "self",
    "up",
    "start",
    "search",
    "replies",
    "edit",
    "via",
    "http://opds-spec.org/facet",
}
_ROLES = (AUTHOR, "editor", "translator", "illustrator")


@dataclass(frozen=True)
class OpdsLink:
    url: str
    rels: Sequence[str] = ()
    type: str = ""
    title: str = ""
    price: tuple[str, str] | None = None

    @property
    def is_entry(self) -> bool:
        return "type=entry" in self.type.replace(" ", "") or "opds-publication" in self.type

    @property
    def is_feed(self) -> bool:
        is_typed = any(kind in self.type for kind in ("atom+xml", "opds+json"))
        return (is_typed or "subsection" in self.rels) and not self.is_entry

    @property
    def acquires(self) -> bool:
        return any(rel.startswith(_ACQUISITION) for rel in self.rels)


@dataclass(frozen=True)
class Feed:
    links: list[OpdsLink]
    publications: list[Description] = field(default_factory=list)
    """An entry that says nothing is empty."""
    navigation: list[OpdsLink] = field(default_factory=list)
    total: int | None = None

    def link(self, rel: str) -> str | None:
        return next((link.url for link in self.links if rel in link.rels), None)


_READ: WeakKeyDictionary[Page, Feed | None] = WeakKeyDictionary()


def opds_publications(page: Page) -> list[Description]:
    return feed.publications if (feed := read_feed(page)) else []


def read_feed(page: Page) -> Feed | None:
    """Any Atom feed can be read so. A single entry is a feed of one."""
    if page.kind != "html" and page not in _READ:
        _READ[page] = (
            _atom_feed(page.xml, page.url) if page.kind == "xml" else _json_feed(page.json, page.url)
        )
    return _READ.get(page)


def is_opds(page: Page) -> bool:
    """A blog's feed is Atom too."""
    if not (feed := read_feed(page)) or page.kind == "json":
        return feed is not None
    links = (" ".join(link.values()) for link in page.xml.iter("{*}link"))
    said = chain([page.headers.get("content-type", ""), *page.xml.nsmap.values()], links)
    return any(map(_SIGN.search, said)) or bool(feed.navigation and not feed.publications)


def _atom_feed(root: _Element, url: str) -> Feed | None:
    if name_of(root) not in ("feed", "entry"):
        return None
    total = text_at(root, "totalResults")
    feed = Feed(
        list(_atom_links(root, url)), total=int(total) if re.fullmatch("[0-9]{1,15}", total) else None
    )
    for entry in [root] if name_of(root) == "entry" else root.iterfind("{*}entry"):
        links = list(_atom_links(entry, url))
        down = [link for link in links if link.is_feed and _NO_WAY_DOWN.isdisjoint(link.rels)]
        is_offered = any(link.acquires or link.is_entry for link in links)
        if down and not is_offered and entry.find("{*}identifier") is None:
            feed.navigation.append(OpdsLink(down[0].url, down[0].rels, down[0].type, text_at(entry, "title")))
        elif is_offered or entry.find("{*}author") is not None or _describes(entry):
            feed.publications.append(_entry(entry, links))
        else:
            feed.publications.append({})
    return feed


def _describes(entry: _Element) -> bool:
    """A notice such as "Nothing found" has only a title and a text."""
    return any(is_dublin_core(it) or name_of(it) in ("publisher", "published", "category") for it in entry)


def _atom_links(parent: _Element, url: str) -> Iterator[OpdsLink]:
    for element in parent.iterfind("{*}link"):
        base = join_url(url, element.base or "") or url
        if (href := element.get("href")) and (address := join_url(base, href)):
            cost = element.find("{*}price")
            price = None if cost is None else (text_in(cost), cost.get("currencycode", ""))
            rels = element.get("rel", "alternate").split()
            yield OpdsLink(address, rels, element.get("type", ""), element.get("title", ""), price)


def _entry(entry: _Element, links: list[OpdsLink]) -> Description:
    def texts(*names: str) -> list[str]:
        return [text_at(it, "name") or text_in(it) for name in names for it in entry.iterfind(f"{{*}}{name}")]

    people = entry.findall("{*}author") or entry.findall("{*}creator")
    stamps = {text[:10] for text in texts("published", "updated")}
    dates = (date for date in texts("date") if not is_moment(date) or date[:10] not in stamps)
    ids = (text for text in texts("id") if "isbn" in text.lower())
    return described(
        {
            "name": texts("title")[:1],
            **by_role(credits_of([*people, *entry.iterfind("{*}contributor")])),
            "isbn": [*map(isbn_of, entry.iterfind("{*}identifier")), *map(isbn_in, (*texts("isbn"), *ids))],
            "publisher": texts("publisher"),
            "datePublished": map(day_of, [*texts("issued"), *dates]),
            ATOM_PUBLISHED: (day_of(it) for it in texts("published") if not is_moment(it)),
            "numberOfPages": [*texts("numberOfPages"), *map(stated_pages, texts("extent"))],
            "inLanguage": map(language_code, texts("language")),
            "about": (it.get("label") or it.get("term") for it in entry.iterfind("{*}category")),
            "description": texts("summary", "content", "description"),
            **_linked(links),
        }
    )


def _linked(links: list[OpdsLink]) -> dict[str, Iterable[str]]:
    """A fee for borrowing, or for a subscription, is not what the publication costs."""
    for_sale = (link for link in links if not {_ACQUISITION, f"{_ACQUISITION}/buy"}.isdisjoint(link.rels))
    price = next((link.price for link in for_sale if link.price), ("", ""))
    pictures = [it for it in links if any(re.search(r"/(?:image|cover|thumbnail)", rel) for rel in it.rels)]
    return {
        "price": price[:1],
        "priceCurrency": price[1:],
        "url": (link.url for link in links if "alternate" in link.rels and "html" in link.type),
        WHOLE_ENTRY: (
            it.url for it in links if it.is_entry and not {"alternate", "self"}.isdisjoint(it.rels)
        ),
        "image": (link.url for link in sorted(pictures, key=lambda it: "thumbnail" in str(it.rels))),
    }


def _json_feed(data: Any, url: str) -> Feed | None:
    if not isinstance(data, dict) or not isinstance(about := data.get("metadata"), dict):
        return None
    links = _json_links(data.get("links"), url)
    if not any(isinstance(data.get(key), list) for key in ("publications", "navigation", "groups")):
        if any(link.acquires for link in links):
            return Feed(links, [_publication(data, url)])
        return Feed(links) if any("opds+json" in link.type for link in links) else None
    total = about.get("numberOfItems")
    feed = Feed(links, total=total if type(total) is int and 0 <= total < 10**15 else None)
    for group in [data, *_objects(data.get("groups"))]:
        feed.publications.extend(_publication(it, url) for it in _objects(group.get("publications")))
        feed.navigation.extend(_json_links(group.get("navigation"), url))
        if group is not data:
            title = next(_texts(group.get("metadata"), "title"), "")
            more = (it for it in _json_links(group.get("links"), url) if "self" in it.rels or it.is_feed)
            feed.navigation.extend(OpdsLink(it.url, (), it.type, title) for it in more)
    is_sound = all(isinstance(it.get("metadata"), dict) for it in _objects(data.get("publications"))[:1])
    return feed if is_sound and (links or feed.publications or feed.navigation) else None


def _objects(value: Any) -> list[dict[str, Any]]:
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, dict)]


def _texts(holder: Any, key: str) -> Iterator[str]:
    """A value is a text, a text in several languages, an object with such a name, or a list of those."""
    value = holder.get(key) if isinstance(holder, dict) else None
    for item in value if isinstance(value, list) else [value]:
        item = item.get("name", item) if isinstance(item, dict) else item
        if isinstance(item, dict):
            item = next((text for tag, text in item.items() if re.fullmatch(r"[a-z]{2,3}(-.+)?", tag)), None)
        if type(item) in (str, int, float):
            yield str(item)


def _json_links(value: Any, url: str) -> list[OpdsLink]:
    links = []
    for link in _objects(value):
        href, kind, title = (next(_texts(link, key), "") for key in ("href", "type", "title"))
        cost = next((it.get("price") for it in _objects(link.get("properties"))), None)
        amount, currency = (next(_texts(cost, key), "") for key in ("value", "currency"))
        if href and not link.get("templated") and (address := join_url(url, href)):
            links.append(
                OpdsLink(
                    address, list(_texts(link, "rel")), kind, title, (amount, currency) if amount else None
                )
            )
    return links


def _publication(publication: dict[str, Any], url: str) -> Description:
    about = next(iter(_objects(publication.get("metadata"))), {})
    others = (text for it in _objects(about.get("altIdentifier")) for text in _texts(it, "value"))
    identifiers = (*_texts(about, "identifier"), *_texts(about, "altIdentifier"), *others)
    title = [text for key in ("title", "subtitle") if (text := next(_texts(about, key), "").strip())]
    is_whole = len(title) > 1 and title[0].endswith(title[1])
    return described(
        {
            "name": [": ".join(title[:1] if is_whole else title)],
            **{role: [credit(name)[0] for name in _texts(about, role)] for role in _ROLES},
            "isbn": map(isbn_in, (*identifiers, *_texts(about, "isbn"))),
            "publisher": (*_texts(about, "publisher"), *_texts(about, "imprint")),
            "datePublished": map(day_of, _texts(about, "published")),
            "numberOfPages": _texts(about, "numberOfPages"),
            "inLanguage": map(language_code, _texts(about, "language")),
            "about": _texts(about, "subject"),
            "description": _texts(about, "description"),
            **_linked(_json_links(publication.get("links"), url)),
            "image": (link.url for link in _json_links(publication.get("images"), url)),
        }
    )
