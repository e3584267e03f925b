"""Amounts of money and their currencies."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from olera_scrapy.domain.currencies import (
    CURRENCY,
    CURRENCY_LETTERS,
    CURRENCY_SIGNS,
    decimals_of,
    is_currency_code,
    is_written_with,
    named_currency,
    possible_currency,
    sure_currency,
)
from olera_scrapy.domain.numbers import FIGURE, number_of, western
from olera_scrapy.domain.patterns import late

__all__ = [
    "AMOUNT", "CURRENCY", "CURRENCY_LETTERS", "CURRENCY_SIGNS", "decimals_of", "is_currency_code", "parse_currency",
    "parse_price", "parse_shipping",
]  # fmt: skip

_FIGURE = r"(?:\d{1,3}(?:[,.'\u00a0\u202f]\d{3})+|\d{1,9})(?:[.,](?:\d\d?|--?|–))?(?!\d)"
AMOUNT = re.compile(
    rf"{CURRENCY}\s?{_FIGURE}|(?<![\d.,]){_FIGURE}\s?{CURRENCY}(?!\d)(?!\s\d+[.,]\d\d(?!\s?{CURRENCY}))"
)
"""An amount with its currency, in running text."""

_BARE = late(r"\+? ?\d{1,6}(?:[.,]\d+)?|\d{7,9}\.\d\d|\D{0,20}\d{1,4}[.,]\d\d\D{0,20}")
_NO_CHARGE = late(
    r"(?i)free\b|gr[aá]tis|gratuit|offerte?s?\b|kostenlos|(?:kosten|porto)frei|\bfrei\b|\bincl|\binkl|compris"
    r"|darmow|бесплатн|包邮|無料|\bfri\b|\bon us\b|post.?paid"
    r"|\bno (?:extra )?(?:charge|cost|postage|shipping|delivery)\b(?! to (?!pay)| avail)"
)
_IF_ENOUGH = late(
    r"(?i)\b(?:over|above|from|ab|dès|à partir de|a partir de|vanaf|oltre|orders? of)\W{0,3}(?:\w{1,3}\W{1,2})?\d"
    r"|\b(?:with|for|mit|avec) (?:prime|club|member)"
)
_PLAIN = late(rf"([{CURRENCY_SIGNS}]|[A-Z]{{3}} ?)?(0|[1-9][0-9]{{0,8}})[.,]([0-9]{{2}})(?: ?€)?")
_FREE = frozenset(["free", "gratis", "gratuit", "kostenlos", "grátis", "бесплатно", "免费", "免費", "無料"])
# "Was £9 Now £5"
_REDUCED = late(r"(?i)(?<=\d)\D{0,8}?\b(?:now|jetzt|maintenant|ahora|ora|agora|nu|sale price)\b(?=\D{0,8}\d)")
# "$21 34": the cents stood in an element of their own.
_RAISED_CENTS = late(r"^([^\d]*\d[\d,]*)[.,]? (\d\d)(?=[^\d%]{0,5}$)")
_SIGN_AS_POINT = late(r"(?<![\d.,])(\d+)(?:€ ?| € (?=\d\d$))(\d\d)(?![.,]?\d| ?%)")
# "$12 . 99": the parts stood in elements of their own.
_LOOSE_MARK = late(r"(?<=\d)(?<![.,]\d\d) ?([.,]) ?(?=\d{2,3}(?![.,]?\d{3}|\d))")
_MYRIADS = late(r"(\d+) ?[万萬만] ?(?:(\d)[千천]|(\d,?\d{3}))")
_RANGE = late(r"^(\d[\d.,]*) ?[-–] ?\d[\d.,]*")
_NO_AMOUNT = late(
    # A share, a saving, a surcharge, and shillings and pence
    r"\d[\d.,]* ?%|(?i:\bsave:? ?)\D{0,3}\d[\d.,]*(?=\D+\d)"
    r"|(?<=\d) ?\+.*|(?:£ ?\d+[ .]+)?\b\d\d?(?:s\.? ?\d\d?d\b|/-(?<!\d\d/-)|/\d\d?d\b)|^\d\d?/\d\d?$"
    r"|£ ?\d+(?:[ .]+\d\d?s\b|/\d\d?/(?:-|\d\d?\b))|^\d\d? ?(?:[sd]\.?$|gns?\b|guineas?\b)"
    # A letter typed for a digit, a number below zero, and a count
    r"|\d+[Ol]+[.,]?\d[\d.,]*|^[-−]\d[\d.,]*$|^\d+ (?i:vols?|volumes?|cop(?:y|ies)|pages|days|weeks|left)\b"
)
_SCALES = {
    "k": 10**3, "rb": 10**3, "ribu": 10**3, "mil": 10**3, "тыс": 10**3, "千": 10**3, "천": 10**3, "万": 10**4,
    "萬": 10**4, "만": 10**4, "lakh": 10**5, "lakhs": 10**5, "million": 10**6, "mio": 10**6, "crore": 10**7,
}  # fmt: skip
_SCALE = late(rf"(?i) ?({'|'.join(_SCALES)})(?:(?<=[千천万萬만])|\b\.?)")
_MINOR_UNITS = {
    **dict.fromkeys(("p", "pence", "penny"), "GBP"),
    **dict.fromkeys(("c", "ct", "cts", "cent", "cents", "centimes", "centavos", "céntimos", "centesimi"), ""),
    **dict.fromkeys(("öre", "øre", "коп", "fils"), ""),
    "¢": "USD", "gr": "PLN", "groszy": "PLN", "paise": "INR", "rappen": "CHF", "kuruş": "TRY", "baisa": "OMR",
    "millimes": "TND",
}  # fmt: skip
_THOUSANDTHS = ("fils", "baisa", "millimes")
_MINOR_UNIT = late(rf"(?i) ?({'|'.join(_MINOR_UNITS)})(?![\w&/])")
_CENTS = late(r"[.,]\d\d$")
_SIGN = f"[{CURRENCY_SIGNS}{CURRENCY_LETTERS}]"
_TOKEN = late(
    rf"U\$[SD]|\$ ?(?:CAN?|AU|US|NZ)\b|\$[AU]\b|£E\b|GH[₵¢]|S/"
    rf"|(?:(?<![A-Za-z])[A-Za-z]{{1,3}} ?)?[$£¥]|{_SIGN}|(?:(?!{_SIGN})[^\s\d()\[\],;:/*+~=\-–—])+"
)
_GAP = late(r"[ :(]*|[.,]?[-–—]{1,2} ?|/- ?")
_SURE, _POSSIBLE = 2, 1


class _Money(NamedTuple):
    sureness: int
    code: str


class _Amount(NamedTuple):
    figure: str
    scale: int
    """Negative for a minor unit: -100 for pence."""
    money: _Money


_NO_MONEY = _Money(0, "")


@lru_cache(4096)
def parse_price(text: str, currency: str | None = None) -> str | None:
    """The amount in `text`, with a point and two decimals, or three where its currency has and needs them.

    `currency` is the code that is stated elsewhere, for a text that has none.
    """
    if plain := _PLAIN.fullmatch(text):
        return f"{plain[2]}.{plain[3]}"
    if not (amount := _amount(text[:200])):
        return "0.00" if _FREE.intersection(re.findall(r"\w+", text[:200].lower())) else None
    figure, scale, money = amount
    has_three = (scale == -1000 or re.search(r"[.,]\d{3}0?$", figure)) and decimals_of(
        money.code or currency
    ) == 3
    if (number := number_of(figure, thousandths=bool(has_three) and scale == 1)) is None:
        return None
    number = number * scale if scale > 0 else number / -scale
    if number >= 10**12:
        return None
    return f"{number:.3f}".removesuffix("0") if has_three else f"{number:.2f}"


def parse_shipping(text: str, currency: str | None = None) -> str | None:
    """What postage costs. "Free shipping" is 0; "free over $35" and "ships in 2 days" do not say."""
    if _IF_ENOUGH.search(text := text[:200]):
        return None
    if priced := AMOUNT.search(text):
        return parse_price(priced[0], currency)
    if _NO_CHARGE.search(text):
        return "0.00"
    return parse_price(text, currency) if _BARE.fullmatch(text) else None


@lru_cache(4096)
def parse_currency(text: str) -> str | None:
    """The ISO 4217 code of the currency in `text`: that of its amount, if it has one. $ is USD and ¥ is JPY."""
    if len(text) == 3 and text.isascii() and text.isalpha() and text.isupper():
        return text
    # The digits make no difference, and without them the same few texts recur.
    return _currency(text[:200].translate(_ONES))


_ONES = str.maketrans("023456789", "1" * 9)


@lru_cache(maxsize=512)
def _currency(text: str) -> str | None:
    amount = _amount(text)
    if amount and amount.money.sureness == _SURE:
        return amount.money.code or None
    text = western(text)
    tokens = _TOKEN.findall(text)
    sure = next(
        filter(None, (_money(token).code for token in tokens if _money(token).sureness == _SURE)), None
    )
    if code := named_currency(text) or (amount and amount.money.code) or sure:
        return code
    # "ALL" is money alone and in "Price (ALL)", but not in "ALL PRICES".
    alone = re.fullmatch(r"(?:.*[(\[]|.* in )?([^()\[\] ]+)[)\]]?", text.strip())
    word = alone[1] if alone and not amount else ""
    return possible_currency(word) or (
        word.upper() if word == text and is_currency_code(word.upper()) else None
    )


def _amount(text: str) -> _Amount | None:
    """The first figure with a currency, or else with cents, so that a count or a year is passed over."""
    text = _NO_AMOUNT.sub("|", _LOOSE_MARK.sub(r"\1", _REDUCED.split(western(text))[-1]))
    text = _RAISED_CENTS.sub(r"\1.\2", _SIGN_AS_POINT.sub(r"\1.\2€", text))
    text = _RANGE.sub(r"\1", text)
    text = _MYRIADS.sub(lambda it: f"{it[1]}{(it[2] or it[3]).replace(',', ''):0<4}", text)
    return max(_amounts(text), key=_rank, default=None)


def _rank(amount: _Amount) -> tuple[bool, bool, int]:
    is_sure = amount.money.sureness == _SURE
    return is_sure, is_sure or bool(_CENTS.search(amount.figure)), amount.money.sureness


def _amounts(text: str) -> Iterator[_Amount]:
    figures, gaps = FIGURE.findall(text), FIGURE.split(text)
    before = _beside(gaps[0], -1)
    for at, figure in enumerate(figures):
        gap, scale, following = gaps[at + 1], 1, figures[at + 1 : at + 2]
        if scaled := _SCALE.match(gap):
            gap, scale = gap[scaled.end() :], _SCALES.get(scaled[1].lower(), 1)
        after, next_before = _beside(gap, 0), _beside(gap, -1)
        if following and len(_TOKEN.findall(gap)) == 1 and after.sureness and next_before.sureness:
            # One currency between two figures: "2 $5.00", "5,00 € 2 left"
            touches_next = gap.startswith(" ") and gap[-1] not in " (:"
            is_count = len(figure) == 1 and not gaps[at + 2]
            if (
                is_count
                or before.sureness
                or touches_next
                or (_CENTS.search(following[0]) and not _CENTS.search(figure))
            ):
                after = _NO_MONEY
        money = max(before, after, key=lambda it: it.sureness)
        sign = gaps[at].rstrip()[-1:]
        if after.code and after.code != before.code and is_written_with(after.code, sign):
            money = _Money(_SURE, after.code)  # "$25.00 CAD"
        if money.sureness < _SURE and (minor := _MINOR_UNIT.match(gap)):
            unit = minor[1].lower()
            money = _Money(_POSSIBLE, _MINOR_UNITS.get(unit, ""))
            if unit == "p" and (gap.startswith(" p.") or len(figure) > 3) and not _CENTS.search(figure):
                before = next_before
                continue  # Pages, or roubles in Latin letters
            # "0.99p" is a slip for 99p.
            scale = 1 if _CENTS.search(figure) else -1000 if unit in _THOUSANDTHS else -100
        yield _Amount(figure, scale, money)
        before = next_before


@lru_cache(1024)
def _beside(gap: str, end: int) -> _Money:
    """The currency at the start (0) or the end (-1) of the text between two figures."""
    tokens = [token for token in _TOKEN.finditer(gap) if token[0].strip(".")]
    if not tokens:
        return _NO_MONEY
    token = tokens[end]
    between = gap[token.end() :].removeprefix(".") if end else gap[: token.start()]
    return _money(token[0]) if _GAP.fullmatch(between) else _NO_MONEY


def _money(token: str) -> _Money:
    # What stands before a sign may be any short word: "for $".
    for part in (token, token[-1] if token[-1] in "$£¥" else ""):
        if (code := sure_currency(part)) is not None:
            return _Money(_SURE, code)
    return _Money(_POSSIBLE, code) if (code := possible_currency(token)) else _NO_MONEY
