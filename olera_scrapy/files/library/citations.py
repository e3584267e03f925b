"""Writing RIS and BibTeX, in UTF-8."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from olera_scrapy.bibliographic.credits import AUTHOR
from olera_scrapy.bibliographic.terms import OURS, UNTITLED
from olera_scrapy.domain.text import fold
from olera_scrapy.files.library.entries import Citation, Credited

_RIS_ROLES = {AUTHOR: "AU", "editor": "A3"}
_RIS_TAGS = {
    "T2": "series",
    "ET": "edition",
    "VL": "volume",
    "CY": "place",
    "PB": "publisher",
    "SN": "isbn",
    "SP": "numberOfPages",
    "LA": "inLanguage",
    "AB": "description",
    "DO": "doi",
    "UR": "url",
}
_BIBTEX_FIELDS = {
    "title": "name",
    "series": "series",
    "edition": "edition",
    "volume": "volume",
    "address": "place",
    "isbn": "isbn",
    "pagetotal": "numberOfPages",
    "language": "inLanguage",
    "abstract": "description",
    "price": "price",
    "currency": "priceCurrency",
}
# BibTeX counts braces even after a backslash, so those are written by name.
_BY_NAME = {"\\": "backslash", "{": "braceleft", "}": "braceright", "~": "asciitilde", "^": "asciicircum"}
_BY_NAME |= {"<": "less", ">": "greater", "|": "bar", "`": "asciigrave"}
_TEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_"} | {sign: f"\\text{name}{{}}" for sign, name in _BY_NAME.items()}
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
_AND = re.compile(r"(?i)(?<!\S)(and)(?!\S)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()


def ris_record(entry: Citation) -> bytes:
    """No text has a line break, so none can pass for a tag."""
    lines = [f"{tag}  - {text}\r\n" for tag, text in _tagged(entry) if text]
    return "".join([*lines, "ER  - \r\n\r\n"]).encode()


def _tagged(entry: Citation) -> Iterator[tuple[str, str]]:
    yield from (("TY", "BOOK"), ("ID", entry.id), ("TI", entry.take("name") or UNTITLED))
    yield from ((_RIS_ROLES.get(it.role, "A4"), ", ".join(it.heading)) for it in entry.people)
    date = entry.take("datePublished")
    yield "PY", date[:4]
    yield "DA", "/".join([*date.split("-"), "", ""][:4]) if "-" in date else ""
    yield from ((tag, entry.take(term)) for tag, term in _RIS_TAGS.items())
    yield from (("KW", subject) for subject in entry.take_all("about"))
    yield from (("N1", note) for note in entry.take_all("note"))
    yield from (("CN", number) for number in _call_numbers(entry))
    yield from (("DB", _sites(entry)), ("DP", OURS))
    yield from (("U1", text) for text in entry.rest())


def bibtex_record(entry: Citation) -> bytes:
    """The key ends in the id, which makes it unique, and the same in every export."""
    date = entry.take("datePublished")
    fields = {role: _names(entry, role) for role in dict.fromkeys(it.role for it in entry.people)}
    fields |= {name: _tex(entry.take(term)) for name, term in _BIBTEX_FIELDS.items()}
    fields["title"] = fields["title"] or UNTITLED
    fields |= {
        "publisher": _AND.sub(r"{\1}", _tex(entry.take("publisher"))),  # To biblatex it is a list.
        "year": date[:4],
        "date": date if "-" in date else "",
        "keywords": ", ".join(f"{{{_tex(it)}}}" if "," in it else _tex(it) for it in entry.take_all("about")),
        # These are read verbatim.
        **{name: re.sub(r"[\\{} ]", lambda it: quote(it[0]), entry.take(name)) for name in ("doi", "url")},
        "library": _tex(_sites(entry)),
        "callnumber": _tex("; ".join(_call_numbers(entry))),
        "note": "No longer listed" * entry.gone,
        "book_id": str(entry.book_id),
    }
    first = entry.people[0].heading[0] if entry.people else ""
    key = f"{re.sub('[^a-z]', '', fold(first))[:30] or 'book'}{date[:4]}-{entry.id}"
    lines = [f"  {name} = {{{text}}},\n" for name, text in fields.items() if text]
    month = [f"  month = {_MONTHS[int(date[5:7]) - 1]},\n"] if "-" in date else []
    return "".join([f"@book{{{key},\n", *lines, *month, "}\n\n"]).encode()


def _call_numbers(entry: Citation) -> list[str]:
    return list(dict.fromkeys(number for holding in entry.holdings for number in holding.call_numbers))


def _sites(entry: Citation) -> str:
    return "; ".join(sorted({holding.site for holding in entry.holdings}))


def _tex(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_TEX))


def _names(entry: Citation, role: str) -> str:
    return " and ".join(_name(person) for person in entry.people if person.role == role)


def _name(person: Credited) -> str:
    """Braces keep BibTeX from parting a name at "and" or a comma, and from turning it round."""
    family, *rest = map(_tex, person.heading)
    if not rest:
        return family if family.isalpha() and family.lower() not in ("and", "others") else f"{{{family}}}"
    parts = (family, *rest[::-1])
    return ", ".join(f"{{{part}}}" if "," in part or _AND.search(part) else part for part in parts)
