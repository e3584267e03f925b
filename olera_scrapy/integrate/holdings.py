"""What is true of one library's or one reader's copy, and so is never voted on."""

import re
from functools import lru_cache

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import folded_words

_HOLDING = re.compile(
    r"(\w+ ){0,2}?"
    r"((record|bib|control|acc|accn|accession|inventory|call|copy|item|holding) ?(id|number|no|nr|num)"
    r"|(sub|book)?(location|shelf|shelve|class ?mark|barcode|bar code|branch|library|collection|holding)s?"
    r"|shelf ?(mark|number|location)|shelving|copy|copies|room"
    r"|signatur|signatura|segnatura|standort|cote|localisation|ubicacion|collocazione|sygnatura|шифр|索书号|請求記号)"
    r"( code| name| \d+)?"
)


def holding_of(values: Record, domain: Domain) -> Record:
    """A listing's call number, record id, location and so on. A field that the domain declares is never one."""
    return {name: value for name, value in values.items() if name not in domain.fields and _is_holding(name)}


@lru_cache(maxsize=1024)
def _is_holding(name: str) -> bool:
    return bool(_HOLDING.fullmatch(" ".join(folded_words(name[:100]))))
