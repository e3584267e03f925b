"""Made-up sites in random layouts. Real ones are few, and are labelled with few kinds of field."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from olera_scrapy.domain import Domain, Field, Record, load_domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.page import Page
from training.labelled import Site
from training.made_up_values import DISTRACTIONS, Values

_LAYOUTS = (
    "blocks",
    "blocks",
    "blocks",
    "lines",
    "lines",
    "table",
    "headed table",
    "facts",
    "one line",
    "entry",
    "citation",
    "citation",
    "preformatted",
)
_BARE = ("table", "entry", "citation", "preformatted")
_SHOWN = {
    "people": 0.85,
    "price": 0.55,
    "date": 0.45,
    "isbn": 0.45,
    "text": 0.45,
    "code": 0.5,
    "currency": 0.04,
}
_SHOWN_BY_LIBRARIES = {"people": 0.95, "price": 0.03, "date": 0.85, "isbn": 0.25, "availability": 0.4}
_NEUTRAL = ("Search results", "Corner Store", "Welcome", "The Courier", "")


@dataclass(frozen=True)
class Piece:
    """One thing that a layout shows of each record."""

    key: str
    label: str
    attributes: str
    missing: float


class Design:
    """One site's template."""

    def __init__(self, draw: random.Random, domain: Domain, values: Values, *, detail: bool):
        self.draw, self.domain, self.values, self.detail = draw, domain, values, detail
        self.layout = draw.choice(
            ("blocks", "blocks", "lines", "facts", "facts", *["entry"] * values.is_library)
            if detail
            else _LAYOUTS
        )
        is_headed = self.layout in ("headed table", "facts")
        is_bare = self.layout in _BARE
        self.labelled = (
            1
            if is_headed
            else 0
            if is_bare
            else draw.choice((0.2, 0.5, 0.8, 1) if detail else (0, 0, 0.5, 1))
        )
        self.foreign = draw.choice((0, 0, 0, 0, 0.3, 1))
        self.classed = 0 if self.layout in _BARE[1:] else draw.choice((0, 0, 0, 0.5, 1))
        self.marked = self.layout not in _BARE[1:] and draw.random() < 0.08
        self.name = domain.name_field
        self.creator = domain.field_for("creator")
        shown = _SHOWN | (_SHOWN_BY_LIBRARIES if values.is_library else {})
        self.fields = [
            field
            for field in domain.fields.values()
            if field.kind not in ("url", "image")
            and (field.role == "name" or draw.random() < shown.get(field.kind, 0.2))
        ]
        self.pieces = self._ordered([*map(self._piece, self.fields), *self._distractions()])
        self.name_tag = draw.choice(
            ("h1", "h1", "h1", "h2", "b", "span") if detail else ("h3", "b", "span", "span")
        )
        self.name_tag = "span" if is_headed and draw.random() < 0.8 else self.name_tag
        self.linked, self.numbered = not detail and draw.random() < 0.65, not detail and draw.random() < 0.12
        self.cover = draw.random() < 0.25
        self.covers_alone = self.cover and self.layout == "blocks" and not detail and draw.random() < 0.2
        self.joint = draw.choice(
            ("; ", " ; ") if values.is_library else (", ", "; ", "; ", " and ", " &amp; ")
        )
        self.person = draw.choice(
            ("{}", "{}", '<a href="/p?id=1">{}</a>', '<a href="/author/1">{}</a>', "<span>{}</span>")
        )
        self.person += " (Author)" * (self.creator == "author" and draw.random() < 0.06)
        self.imprint = draw.choice(
            ("", "", "", "{1}, {2}", "{0} : {1}, {2}", "{0}: {1}, {2}", "{1} ({2})", "{1} / {2}", "{0}, {1}")
        )
        self.divider = draw.choice((" | ", " / ", " - ", " · ", ", "))
        self.statement = self.layout == "entry" or (self.layout != "citation" and draw.random() < 0.1)
        self.citation = draw.choice(
            ("{}: {}", '{}, "{}"', *["<a href=/item>{}: {}</a>"] * 2, "{}: <i>{}</i>", "{} - {}")
        )
        self.isbn_in_link = draw.choice(("", "", "", "", "/isbn/{}", "/buy?ean={}"))
        self.label_follows = self.layout == "blocks" and draw.random() < 0.15

    def _piece(self, field: Field) -> Piece:
        draw, label = self.draw, ""
        in_columns = self.layout in ("headed table", "facts")
        if field.kind in ("count", "code", "currency") or draw.random() < self.labelled:
            label = draw.choice(
                (field.name, *field.labels[:3], draw.choice(field.labels or (field.name,)))
            ).capitalize()
            label = self.values.word() if draw.random() < self.foreign else label
        if field.role == "name" and draw.random() < (0.25 if in_columns else 0.7):
            label = draw.choice(("Item", "Description", "Entry")) if self.layout == "headed table" else ""
        if field.role == "creator" and not in_columns and self.layout != "table" and draw.random() < 0.4:
            label = "by"
        attributes = f' class="hit-{field.name}"' if draw.random() < self.classed else ""
        attributes += f' itemprop="{field.markup[0]}"' if self.marked and field.markup else ""
        return Piece(
            field.name, label, attributes, 0 if field.role == "name" else draw.choice((0, 0, 0, 0.25))
        )

    def _distractions(self) -> Iterator[Piece]:
        draw = self.draw
        has_price = any(field.kind == "price" for field in self.fields)
        keys = draw.sample(sorted(DISTRACTIONS), draw.randrange(7 if self.detail else 5))
        for key in dict.fromkeys([*keys, *["list price"] * (draw.random() < 0.3)]):
            label, needs_label = DISTRACTIONS[key]
            if key.endswith("price") and not has_price:
                continue
            is_labelled = needs_label or draw.random() < self.labelled
            label = self.values.word() if not needs_label and draw.random() < self.foreign else label
            if is_labelled and self.layout in _BARE:
                continue
            is_labelled = is_labelled and not (
                key == "list price" and self.classed == 1 and "table" not in self.layout
            )
            yield Piece(
                key, label * is_labelled, f' class="{key.replace(" ", "-")}"' * (self.classed == 1), 0
            )

    def _ordered(self, pieces: list[Piece]) -> list[Piece]:
        draw = self.draw
        draw.shuffle(pieces)
        if draw.random() < 0.6:
            pieces.sort(key=lambda piece: piece.key.endswith("price"))
        first = draw.choice([(self.name, self.creator)] * 5 + [(self.creator, self.name), (self.name,), ()])
        first = (self.name,) if self.layout == "citation" else first
        return sorted(pieces, key=lambda piece: first.index(piece.key) if piece.key in first else 9)

    def shown(self, thing: Record, number: int) -> tuple[list[tuple[Piece, str]], Record]:
        """The HTML of each piece, and the record that a reader would take from it."""
        there = {piece.key for piece in self.pieces if self.draw.random() >= piece.missing}
        html = {key: escape(", ".join(as_list(thing[key]))) for key in there}
        for field in self.fields:
            if field.kind == "people" and field.name in there:
                html[field.name] = self.joint.join(self.person.format(escape(it)) for it in thing[field.name])
        if "struck price" in there:
            html["struck price"] = f"<s>{html['struck price']}</s>"
        record = {field.name: thing[field.name] for field in self.fields if field.name in there}
        if self.imprint and {"publisher", "published"} <= there:
            html["publisher"] = self.imprint.format(thing["town"], html["publisher"], html["published"])
            html["published"] = html["published"] * ("{2}" not in self.imprint)
        name = html[self.name]
        if self.isbn_in_link and "isbn" in there and self.layout in ("blocks", "lines"):
            html["isbn"] = f'<a href="{self.isbn_in_link.format(html["isbn"])}">Compare prices</a>'
        if self.layout == "citation" and self.creator in there:
            name, html[self.creator] = self.citation.format(escape("; ".join(thing[self.creator])), name), ""
        if self.statement and self.creator in there and (self.layout == "entry" or number % 4 != 3):
            spoken = (" ".join(person.split(", ")[::-1]) for person in thing[self.creator])
            name += f" / {escape(', '.join(spoken))}"
        name = f'<a href="/item/{number}">{name}</a>' if self.linked and self.layout != "citation" else name
        name = f"<{self.name_tag}>{f'{number + 1}. ' * self.numbered}{name}</{self.name_tag}>"
        cover = f'<img src="/{number}.jpg" alt="{html[self.name]}">' * self.cover
        html[self.name] = cover + name * (not self.covers_alone)
        return [(piece, html.get(piece.key, "")) for piece in self.pieces], record

    def item(self, shown: Sequence[tuple[Piece, str]], between: str) -> str:
        """`between` is what a detail page sets between its head and its facts."""

        def spelt(piece: Piece, html: str) -> str:
            if piece.key == "isbn" and "href" in html:
                return html
            if self.label_follows and piece.key.endswith("price"):
                return f"{html} {piece.label}"
            label = piece.label and piece.label + (" " if piece.label.endswith("by") else ": ")
            return label + (f"<span{piece.attributes}>{html}</span>" if piece.attributes else html)

        if self.layout.endswith("table"):
            return "<tr>" + "".join(f"<td{piece.attributes}>{html}</td>" for piece, html in shown) + "</tr>"
        if self.layout == "facts":
            rows = (
                f"<tr><td>{it.label}</td><td{it.attributes}>{html}</td></tr>" for it, html in shown if html
            )
            return f"<table>{''.join(rows)}</table>"
        parts = [spelt(piece, html) for piece, html in shown if html]
        if self.layout == "blocks":
            parts.insert(min(3, len(parts)), between)
            return "<div>" + "".join(f"<div>{part}</div>" for part in parts if part) + "</div>"
        if self.layout == "preformatted":
            return re.sub("<[^>]*>", "", "   ".join(parts)) + "\n"
        joint = {"lines": "<br>", "entry": ". - ", "citation": ". "}.get(self.layout, self.divider)
        lead, *rest = parts
        return f"<div>{lead}{'<br>' if joint == ', ' else joint}{joint.join(rest)}</div>"

    def items(self, things: Sequence[Record], between: str) -> tuple[str, list[Record]]:
        shown = [self.shown(thing, number) for number, thing in enumerate(things)]
        html = "".join(self.item(pieces, between) for pieces, _ in shown)
        if self.layout == "headed table":
            html = "<tr>" + "".join(f"<th>{piece.label}</th>" for piece in self.pieces) + f"</tr>{html}"
        around = (
            "table" if self.layout.endswith("table") else "pre" if self.layout == "preformatted" else "div"
        )
        return f"<{around}>{html}</{around}>", [it for _, it in shown]


def made_up_sites(real: Sequence[Site], count: int) -> Iterator[Site]:
    """Always the same ones. Their names and people are drawn from the records of `real`."""
    books, films, products = map(load_domain, ("books", "films", "products"))
    for number in range(count):
        draw = random.Random(number)
        domain = draw.choice([books] * 7 + [films, products, products])
        values = Values(draw, real, is_library=domain is books and draw.random() < 0.35)
        yield _site(f"made-up-{number}", draw, domain, values)


def _site(name: str, draw: random.Random, domain: Domain, values: Values) -> Site:
    detail = draw.random() < 0.42
    # A search with one hit shows it as it shows a list.
    is_one_hit = detail and draw.random() < 0.2
    design = Design(draw, domain, values, detail=detail and not is_one_hit)
    sizes = (
        [1] * draw.choice((1, 1, 3))
        if detail
        else [draw.choice((2, 3, 4, 6, 10, 12))] * draw.choice((1, 1, 2))
    )
    things = [[values.thing(domain) for _ in range(size)] for size in sizes]
    queries = [] if detail else _ask(draw, design, things)
    is_telling = any(field.kind in ("isbn", "count") for field in design.fields) or domain.name == "products"
    is_telling = is_telling or (values.is_library and len(design.fields) > 2)
    is_telling = is_telling or (design.labelled == 1 and not design.foreign and len(design.fields) > 2)
    site = draw.choice(_NEUTRAL) if is_telling and draw.random() < 0.6 else values.site_name(domain)
    box = draw.choice((_teasers(draw, domain, values), _offer(domain, values), values.notice(), "", "", ""))
    has_related, has_reviews, is_stated = (
        design.detail and draw.random() < share for share in (0.45, 0.3, 0.15)
    )
    titling = draw.choice(("{0} | {1}", "{1}: {0}", "{0}", "{1}", "{1}")) if design.detail else "{1}"
    topic = draw.choice(("Your search", "Search results", "New this month", "Item details"))
    heading = f"<h1>{topic}</h1>" * (design.name_tag != "h1" and draw.random() < 0.4)
    titling = draw.choice((titling, f"{topic} | {{1}}")) if heading else titling
    is_parted, has_tabs = design.layout == "blocks" and draw.random() < 0.4, draw.random() < 0.3
    is_counted = not detail and draw.random() < 0.5
    pages, records = [], []
    for own in things:
        others = (_teasers(draw, domain, values) if has_related else "") + values.reviews() * has_reviews
        body, shown = design.items(own, others * is_parted)
        body = values.tabs(domain) * has_tabs + body + others * (not is_parted)
        title = titling.format(own[0][design.name], site)
        count = f"<p>Results 1 - {len(own)} of {len(own) * 7}</p>" * is_counted
        pages.append(
            framed(values, heading + count + body + box, title, _stated(domain, shown[0]) * is_stated)
        )
        records.append(shown)
    flat = [record for page in records for record in page]
    known = [record for record in flat if draw.random() < 0.7] if draw.random() < 0.25 else []
    listed = [{it: record[it] for it in (design.name, design.creator) if it in record} for record in flat]
    fields = frozenset(it.name for it in domain.fields.values() if it.kind not in ("url", "image"))
    listed = listed if detail and draw.random() < 0.25 else []
    return Site(name, name, domain, pages, records, fields, detail, True, queries, known, listed)


def _ask(draw: random.Random, design: Design, pages: list[list[Record]]) -> list[str]:
    """Makes the things answers to a query: by a word of their names, by their creator, or by their whole name."""
    way, things = draw.random(), [thing for page in pages for thing in page]
    if way < 0.3:
        word = draw.choice(("garden", "night", "history", "river"))
        for thing in things:
            thing[design.name] = draw.choice(("{0} {1}", "{1} {0}")).format(thing[design.name], word.title())
        return [word] * len(pages)
    if way < 0.37 and design.creator:
        for thing in things:
            thing[design.creator] = things[0][design.creator][:1]
        return [things[0][design.creator][0]] * len(pages) * (draw.random() < 0.6)
    if way > 0.8 and design.labelled == 1 and not design.foreign:
        for thing in things:
            thing[design.name] = things[0][design.name]
    return []


def _teasers(draw: random.Random, domain: Domain, values: Values) -> str:
    """Other things than the page is about."""
    things = [values.thing(domain) for _ in range(draw.choice((1, 3, 4, 6)))]
    creator, has_price = domain.field_for("creator"), draw.random() < 0.6
    items = (
        f'<li><a href="/item/{thing.get("isbn", at)}">{escape(thing[domain.name_field])}</a>'
        + (f"<br>by {escape(thing[creator][0])}" if creator else "")
        + f"<br>{thing['struck price']}" * has_price
        for at, thing in enumerate(things)
    )
    tag = draw.choice(("div", "div", "aside", 'div class="related"'))
    return f"<{tag}><h3>You may also like</h3><ul>{''.join(items)}</ul></{tag.split()[0]}>"


def _offer(domain: Domain, values: Values) -> str:
    """One other thing, described in some detail."""
    thing = values.thing(domain)
    shown = (it for it in domain.fields.values() if it.kind in ("isbn", "price") or it.role == "creator")
    facts = (f"<br>{it.name.title()}: {escape(as_list(thing[it.name])[0])}" for it in shown)
    return f"{values.notice()}<div><b>{escape(thing[domain.name_field])}</b>{''.join(facts)}</div>"


def _stated(domain: Domain, record: Record) -> str:
    data = {
        domain.fields[name].markup[0]: value for name, value in record.items() if domain.fields[name].markup
    }
    return f'<script type="application/ld+json">{json.dumps({"@type": domain.types[0]} | data)}</script>'


def framed(values: Values, body: str, title: str, head: str = "") -> Page:
    return Page(
        f"<html><head><title>{escape(title)}</title>{head}</head><body>{values.header}<div>{body}</div>"
        f"{values.footer}</body></html>",
        "http://site.invalid/",
    )


def pages_without_books(real: Sequence[Site], count: int) -> Iterator[Site]:
    """Posts and dishes on other sites; and the news, forms and empty results of sites that do have books."""
    books = load_domain("books")
    for number in range(count):
        draw = random.Random(-1 - number)
        values = Values(draw, real)
        is_about_books = draw.random() < 0.45
        size = draw.choice((0, 0, 1, 4, 6) if is_about_books else (1, 3, 6, 6, 10))
        kinds = (
            ("date", "blurb") if is_about_books else ("by", "by", "date", "date", "blurb", "price", "phone")
        )
        extras = draw.sample(kinds, 2 if is_about_books else 4)
        posts = "".join(values.post(at, extras, alone=size == 1) for at in range(size))
        title = values.site_name(books) if is_about_books else draw.choice(_NEUTRAL)
        mentions = "".join(
            f"<p><a href=/x>{values.word()} books</a></p>" for _ in range(draw.choice((0, 0, 1, 5)))
        )
        page = framed(values, (posts or values.form(books)) + mentions, title)
        yield Site(
            f"no-books-{number}", f"no-books-{number}", books, [page], [[]], frozenset(), size == 1, True
        )
