"""What the page itself says about one cell: its label, its markup, its class, its link."""

import re

from olera_scrapy.discovery.captions import is_preposition
from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.layout import Node
from olera_scrapy.discovery.vocabulary import FieldWords

Clue = tuple[str, str]
"""A source of evidence, and the field that it suggests."""

_NAMING = ("class", "id", "data-testid", "data-field", "data-label", "data-th", "headers", "rel")
_EMPTY_PARAMETER = re.compile(r"[?&;][\w-]{1,40}=(?=&|$)")
_OTHER_PART = re.compile(
    r"\b(?:(?:illustrat|translat|narrat|review|post|submitt|fulfill|shipp|power|sort)ed|sold|read"
    r"|foreword|afterword|preface|introduction|illustrations) by $",
    re.IGNORECASE,
)
_OTHER_ROLE = re.compile(r"transl|trad|übers|illustr|ill\b|narrat|sprech|foreword|[译譯訳]", re.IGNORECASE)
_LINK_WORD = re.compile(r"[A-Za-z]{4,30}")


def clues(cell: PageCell, words: FieldWords) -> dict[Clue, float]:
    """How surely each source suggests each field, from 0 to 1."""
    found: dict[Clue, float] = {}
    if cell.caption and cell.caption.match:
        score = cell.caption.match.score
        source = "preposition" if is_preposition(cell.caption.text) else "label"
        found[source, cell.caption.match.name] = score if score >= 0.9 else score**3
    if cell.role and (name := words.exact(cell.role)) and words.domain.fields[name].kind == "people":
        found["preposition", name] = 1.0
    if cell.before.endswith(" by ") and not has_other_part(cell) and (name := words.exact("by")):
        found["preposition", name] = 1.0
    if name := _marked(cell, words):
        found["markup", name] = 1.0
    for name, sureness in _classed(cell, words).items():
        found["class", name] = sureness
    if cell.cut.startswith("@data-") and (name := words.exact(cell.cut[6:].removesuffix(" isbn"))):
        found["class", name] = 1.0
    if not cell.is_attribute and (link := link_of(cell)):
        address = _EMPTY_PARAMETER.sub("", link.attributes["href"][:300])
        mentioned = words.in_code(
            " ".join(_LINK_WORD.findall(address.partition("//")[2].partition("/")[2] or address))
        )
        for name, sureness in mentioned.items():
            if sureness == 1 and words.domain.fields[name].kind in ("text", "people", "texts"):
                found["link", name] = 1 / len(mentioned)
    return found


def has_other_part(cell: PageCell) -> bool:
    """The person translated, reviewed or sold the thing, and did not make it."""
    return bool(_OTHER_PART.search(cell.before) or _OTHER_ROLE.match(cell.role))


def link_of(cell: PageCell) -> Node | None:
    return next(
        (node for node in cell.inner.lineage(5) if node.tag == "a" and "href" in node.attributes), None
    )


def _marked(cell: PageCell, words: FieldWords) -> str | None:
    if cell.is_attribute and cell.cut.split()[0] in ("@title", "@alt"):
        return None
    found = None
    for node in cell.inner.lineage(4):
        properties = node.attributes.get("itemprop") or node.attributes.get("property") or ""
        if node.tag == "meta" and not properties and not node.attributes.get("name", "").isalpha():
            properties = node.attributes.get("name", "")
        name = words.marked(properties)
        if name and words.domain.fields[name].kind in ("url", "image") and not cell.is_attribute:
            continue
        if found and "itemscope" in node.attributes:
            # The name of an author, a shop or a breadcrumb is not the record's.
            kind = node.attributes.get("itemtype", "").rpartition("/")[2]
            return found if found != words.domain.name_field or words.is_record_type(kind) else name
        found = found or name
    return found


def _classed(cell: PageCell, words: FieldWords) -> dict[str, float]:
    """The nearest element with a telling name decides; "name" tells little if "author" stands around it."""
    weak: dict[str, float] = {}
    for level, node in enumerate(cell.inner.lineage(1 if cell.is_attribute else 5)):
        names = " ".join(node.attributes[key] for key in _NAMING if key in node.attributes)
        if not names or not (found := words.in_code(names[:200])):
            continue
        size = max(1, node.end - node.start)
        share = 1.0 if cell.is_attribute else min(1.0, 0.3 + 3 * len(cell.value) / size)
        weighed = {name: sureness * share * (1 - 0.1 * level) for name, sureness in found.items()}
        if max(found.values()) == 1:
            return weighed if share > 0.5 or not weak else weak
        weak = weak or weighed
    return weak
