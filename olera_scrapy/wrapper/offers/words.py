"""The words by which shops tell a price from postage, a saving or a former price, and a seller from a condition."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from olera_scrapy.domain.labels import Words, label_words
from olera_scrapy.domain.model import load_domain
from olera_scrapy.domain.prices import AMOUNT

PRICE, LIST_PRICE, SHIPPING, CONDITION, SELLER = "price", "list_price", "shipping", "condition", "seller"
AVAILABILITY, LINK, FORMAT = "availability", "url", "format"
TERMS = (LIST_PRICE, SHIPPING, CONDITION, SELLER)
FIELDS = (PRICE, *TERMS, "currency", AVAILABILITY, LINK)
"""What each offer may have of its own."""
LOWEST, ASIDE = "lowest", "aside"
"""Amounts that are no offer's: the least of several prices; a saving, a total, a tax or an instalment."""

TAKEN = "\x00"
"""Stands for each character that has been understood."""

_LEADING = "over|above|approx(?:imately)?|gift ?wrap|earn|members? (?:pay|price)|sell (?:us )?yours(?: for)?|buy-?back"
LEADING = re.compile(_LEADING.replace(" ", r"\s"), re.IGNORECASE)
"""Labels that say nothing of the amount before them."""
_AMOUNT_LABELS = {
    PRICE: "price|now|our price|your price|sale price|item price|buy for|only|jetzt|nur|preis|prix|precio|prezzo|prijs",
    LOWEST: "from|starting at|starts at|as low as|lowest price|ab|à partir de|a partir de|dès|desde|a partire da|vanaf",
    ASIDE: """you save|save|saving|savings|discount|off|coupon|total|total price|subtotal|in total
        |tax|vat|payments? of|instal?lments? of|\\d\\d? ?[x×]|pay in \\d(?: of)?|rent|rental|deposit
        |sie sparen|ersparnis|rabatt|gesamt
        |gesamtpreis|summe|raten? (?:à|zu|von)|(?:vous )?économisez|économie|remise|fois|ahorras?|risparmi
        |korting|totaal|totale|with (?:shipping|postage|delivery)|delivered|we pay|trade-in|"""
    + _LEADING,
}
_FORMER = (
    "reduced from",
    "down from",
    "instead of",
    "normally",
    "usually",
    "originally",
    "formerly",
    "previously",
)
_COLUMNS = {
    PRICE: ("item", "item price", "cost", "amount", "asking"),
    SHIPPING: ("ship", "post", "p+p", "s/h"),
    CONDITION: ("state", "quality"),
    SELLER: ("from", "source", "retailer", "supplier", "member"),
    AVAILABILITY: ("status",),
}
PLUS = re.compile(r"(?i)(?:\+|\bplus|\bzzgl\.?|\bzuzüglich|\bmás)\s*$")
RATE = re.compile(
    r"(?i)\s*(?:/\s?|per\s|pro\s|par\s|a\s)(?:mo|we|wk|day|semester|year)|\s*(?:monthly|mtl\b|monatlich)"
)
UNGRADED = re.compile(r"(?i)used|pre-owned|second-?hand|gebraucht|(?:d')?occasion|usado|usato|tweedehands")
OTHER_THINGS = re.compile(
    r"(?i)\b(?:also (?:bought|like|viewed|enjoy)|related|similar|recommend\w*|bestsellers"
    r"|more (?:books|by|like)"
    r"|other (?:books|titles|editions|formats)"
    r"|recently viewed|bought together|ähnliche|kauften auch|andere ausgaben|aimerez|similaires)\b"
)
OTHER_THINGS_NAMED = re.compile(
    r"(?i)(?<![a-z])(?:related|similar|recommend|bestsellers|carousel|upsell|cross-?sell)"
)
CLASSES = {
    LIST_PRICE: re.compile(
        r"(?i)(?<![a-z])(?:was|old|rrp|msrp|uvp|strike|struck|crossed|compare|list[-_]?price)"
    ),
    SHIPPING: re.compile(r"(?i)ship|postage|deliver|versand|porto|livraison"),
    ASIDE: re.compile(r"(?i)(?<![a-z])(?:sav(?:e|ing)|total|instal|monthly)"),
}
_SAYS_NO_NAME = (
    r"ratings?|reviews?|feedback|positive|stars?|since|ships?|dispatch\w*|add to|basket|cart"
    r"|buy|view|details?|sellers?|offers?"
    r"|copy|copies|price|prices|qty|quantity|returns|isbn|vat|mwst|ttc"
    r"|warenkorb|kaufen|angebote?|bewertung\w*|panier|acheter|offres?"
)
NO_NAME = re.compile(rf"%|^(?i:{_SAYS_NO_NAME})\b|\b(?:{_SAYS_NO_NAME}|MwSt|VAT|TTC)\b")
"""Within a text only in lower case: Half Price Books is a seller."""
LINKING = (
    "from|via|by|at|for|with|plus|and|in|is|an?|copy|condition|sold|offered|offers|sells|has|it|this|one|ships|only|incl|available"
    "|asks|asking|selling|offering|lists|listed|wants|priced|costs"
    "|von|bei|für|mit|im|zum|bietet|verkauft|angeboten|chez|par|pour|à|en|avec|vendu|vend|propose|de|por|da|a|door|voor|zzgl|inkl"
)
"""The small words that join an offer's values into a sentence."""
VERBS = "is|has|offers|sells|asks|lists|wants|can|will|bietet|verkauft|vend|propose|vende|ofrece|verkoopt"
"""Those that end a seller's name at the head of a sentence."""


_BRACKETED = re.compile(r"\(.*")
_JOINED = re.compile(r"[+/&,]")


def _either(phrases: Iterable[str]) -> str:
    ordered = sorted(set(phrases), key=lambda it: (-len(it), it))
    return "(?:{})".format("|".join(re.escape(it).replace(r"\ ", r"\s") for it in ordered))


@dataclass(frozen=True)
class Wording:
    amount_label: re.Pattern[str]
    """Its group is named after what the amount beside it is."""
    free: re.Pattern[str]
    """Postage that costs nothing, or nothing on some condition, which is the group `unless`."""
    seller_label: re.Pattern[str]
    condition_label: re.Pattern[str]
    condition: re.Pattern[str]
    format: re.Pattern[str]
    headings: dict[Words, str]
    """What each label announces, before a value or over a column."""
    columns: dict[Words, str]
    """The same for the labels that count only over a column."""


@cache
def wording() -> Wording:
    """From the labels and hints of books, as a rule is applied with no domain at hand."""
    fields = load_domain().fields
    labels = {
        name: [it.replace("_", " ") for it in fields[name].labels] for name in (*TERMS, PRICE, AVAILABILITY)
    }
    postage = _either(
        [
            *labels[SHIPPING],
            "frais de livraison",
            "frais d'envoi",
            "lieferung",
            "p+p",
            "s/h",
            "ship",
            "ships",
            "post",
        ]
    )
    postage = rf"{postage}(?:\s(?:and|&)\s(?:handling|packing|packaging))?"
    amounts = {name: re.sub(r"\n *", "", it).replace(" ", r"\s") for name, it in _AMOUNT_LABELS.items()}
    amounts = {
        LIST_PRICE: _either([*labels[LIST_PRICE], *_FORMER]),
        ASIDE: amounts.pop(ASIDE),
        SHIPPING: postage,
    } | amounts
    free = (
        r"(?:free|gr[aá]tis|gr[aá]tuit[aeo]?s?|kostenlose?r?|kostenfreie?r?|offerte?s?"
        r"|darmowa|fri|on\sus|at\sno\s(?:extra\s)?(?:cost|charge)|included|inklusive|inclus|compris)"
    )
    nouns = [it for it in labels[SELLER] if " " not in it or it.startswith("seller")]
    grade = _either(
        [*fields[CONDITION].hints, "état", "zustand", "condition", "condizioni", "estado", "staat"]
    )
    first = _either(fields[CONDITION].hints)
    grades = rf"(?:état\s)?{first}\+?(?:(?:\s?[-–—:,/]\s?|\s){grade}\+?|\s\({first}\)){{0,4}}"
    code = r"(?:N?F|VG|G)[+-]?"
    grades = rf"(?-i:{code}/(?:{code}|-))|{grades}"  # Of a book and its jacket.
    edge = rf"[{TAKEN}\x1f|·•()\[\],;:.+@–—/-]"
    headings = {label_words(label): name for name, some in labels.items() for label in some}
    headings |= {
        label_words(it): ASIDE
        for it in ("total", "total price", "you save", "saving", "gesamt", "gesamtpreis")
    }
    headings |= {(it,): SELLER for it in ("shop", "store", "antiquariat", "boutique", "librairie")}
    return Wording(
        re.compile(rf"(?i)(?<!\w)(?:{'|'.join(f'(?P<{name}>{it})' for name, it in amounts.items())})(?!\w)"),
        re.compile(
            rf"(?i)(?<!\w)(?:{free}\s(?:\w+\s)?{postage}|{postage}(?:\sto\s\w+)?:?\s(?:is\s)?{free}(?!\s{postage})"
            rf"|(?:ships|shipped|delivered|posted|sent)\s(?:for\s)?free|no\s{postage}(?=\s(?:to\spay|charge|cost|fee))"
            rf"|(?:versandkosten|porto)frei|post.?(?:free|paid)|(?:incl|inkl)\.?\s{postage})(?!\w)"
            rf"(?P<unless>[^\d{TAKEN}]{{0,20}}\b(?:over|above|of|ab|dès|partir\sde|vanaf)\s(?:{AMOUNT.pattern})"
            r"|\s(?:with|for|mit)\s(?:prime|club|members?))?"
        ),
        re.compile(
            rf"(?i)(?<!\w)(?:{_either(set(labels[SELLER]) - set(nouns))}(?!\w)\s?:?|{_either(nouns)}\s?:)"
            rf"|(?:^|(?<=[{TAKEN}\x1f])){_either(nouns)}(?=\x1f|$|\s[-–]\s)"
        ),
        re.compile(
            rf"(?i)(?<!\w){_either(labels[CONDITION])}\s?:|^{_either(labels[CONDITION])}(?=\x1f|$|\s[-–]\s)"
        ),
        re.compile(
            rf"(?:^|(?<={edge})|(?<={edge} )|\b(?:[Bb]uy|An?|{LINKING})\s)(?P<grades>(?i:{grades}))"
            rf"(?=\s?(?:$|{edge})|\s(?:{LINKING})\b)"
        ),
        re.compile(
            rf"(?i)(?:\w+\s)?{_either(fields[FORMAT].hints)}(?:\s(?:edition|book|binding|paperback))?"
        ),
        headings,
        {label_words(it): name for name, some in _COLUMNS.items() for it in some},
    )


def heading_kind(text: str) -> str:
    """What a label or a column's heading announces. Of "Price + shipping", the first counts."""
    headings, start = wording().headings, text[:60]
    said, first = _BRACKETED.sub("", start), _JOINED.split(start)[0]
    return headings.get(label_words(said)) or (headings.get(label_words(first), "") if first != said else "")


def column_kind(text: str) -> str:
    """Over a column, a word is understood that elsewhere may mean anything."""
    return text and (
        heading_kind(text) or wording().columns.get(label_words(_BRACKETED.sub("", text[:60])), "")
    )


def is_grade(text: str) -> bool:
    return bool(text and wording().condition.fullmatch(text))
