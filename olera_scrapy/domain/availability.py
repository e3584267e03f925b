"""Whether an offer can be had."""

import re
from functools import lru_cache

from olera_scrapy.domain.text import fold

IN_STOCK, OUT_OF_STOCK, PRE_ORDER = "in stock", "out of stock", "pre-order"

# In this order, because "not available" holds "available". The patterns are in folded text.
_PATTERNS = {
    PRE_ORDER: r"""pre-? ?order|presale|not yet (published|released|available)|coming soon|forthcoming
        |vorbestell|noch nicht erschienen|precommande|a paraitre|preventa|pre-venda|preordin|prenota
        |предзаказ|预售|預購|予約""",
    OUT_OF_STOCK: r"""out[ _-]?of[ _-]?(stock|print)|sold ?out|unavailable|discontinued|back-? ?order
        |\b(not|no longer) (currently )?(in stock|available)|\bno (stock|copies)
        |(?<![\d.,])0 (available|in stock|left|copies)|(stock|available): ?(0|no)\b
        |nicht (mehr )?(lieferbar|verfugbar|auf lager|vorratig)|vergriffen|ausverkauft
        |epuise|rupture|indisponi|\b(non|no|nao|pas|plus) (esta |e )?disponi|agotado|sin (stock|existencias)
        |descatalogado|esaurito|fuori catalogo|esgotado|uitverkocht|niet (meer )?(op voorraad|leverbaar)
        |niedostepny|нет в (наличии|продаже)|缺货|缺貨|无货|售完|絕版|品切|在庫切れ|在庫なし|絶版|품절""",
    IN_STOCK: r"""in[ _-]?stock|available|limitedavailability|\bships|\bdispatched|\d left\b
        |lieferbar|verfugbar|auf lager|vorratig|en stock|disponi|em estoque
        |op voorraad|leverbaar|dostepny|в наличии|有货|現貨|现货|在庫あり""",
}
SOLD = "sold|reserved|on hold|verkauft|reserviert|vendu|vendido|venduto|verkocht"
"""Of one copy. These words also begin a seller's label."""
_ANSWERS = {OUT_OF_STOCK: f"no|false|0|n|nein|non|{SOLD}", IN_STOCK: r"yes|true|y|ja|oui|si|[1-9]\d*"}


@lru_cache(maxsize=512)
def parse_availability(text: str) -> str:
    """ "in stock", "out of stock" or "pre-order", or else `text` as it is."""
    folded = fold(text[:200])
    for state, pattern in _PATTERNS.items():
        if re.search(re.sub(r"\n *", "", pattern), folded):
            return state
    return next((state for state, answer in _ANSWERS.items() if re.fullmatch(answer, folded)), text)


def speaks_of_stock(text: str) -> bool:
    """Whether it tells an availability by itself. A bare yes, no or number may answer any question."""
    return parse_availability(text) in _PATTERNS and not re.fullmatch("|".join(_ANSWERS.values()), fold(text))
