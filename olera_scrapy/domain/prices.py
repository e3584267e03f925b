"""Amounts of money and their currencies."""

import re
import unicodedata
from functools import lru_cache

from olera_scrapy.domain.names import word_set

# A longer symbol comes before its ending. "元" and "kr" are each the money of several countries.
_SYMBOLS = {
    "US$": "USD", "CA$": "CAD", "CDN$": "CAD", "C$": "CAD", "AU$": "AUD", "A$": "AUD",
    "NZ$": "NZD", "HK$": "HKD", "NT$": "TWD", "MX$": "MXN", "S$": "SGD", "R$": "BRL", "$": "USD",
    "£": "GBP", "€": "EUR", "円": "JPY", "¥": "JPY", "￥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW",
    "원": "KRW", "₺": "TRY", "₪": "ILS", "₴": "UAH", "₫": "VND", "฿": "THB", "₦": "NGN", "₱": "PHP",
    "৳": "BDT", "₸": "KZT", "₾": "GEL", "元": None,
}  # fmt: skip
_WORDS = {
    "Euro": "EUR", "Euros": "EUR", "euro": "EUR", "euros": "EUR", "Rs.": "INR", "руб.": "RUB", "грн.": "UAH",
    "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "TL": "TRY", "RMB": "CNY", "SFr.": "CHF", "kr.": None,
    "KSh": "KES", "Ksh": "KES", "RM": "MYR", "Rp.": "IDR", "лв.": "BGN", "дин.": "RSD",
}  # fmt: skip
_CODES = word_set(
    """AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR ISK JPY KES KRW
    LKR MAD MXN MYR NGN NOK NZD PEN PHP PKR PLN RON RSD RUB SAR SEK SGD THB TRY TWD UAH USD UYU VND ZAR"""
)
_RARER_CODES = word_set(
    """ALL AMD AZN BAM BHD BOB BYN CRC DOP DZD ETB GEL GHS GTQ IQD IRR JMD JOD KWD KZT LBP MDL MKD MNT MUR NPR
    OMR PYG QAR TND TZS UGX UZS XAF XOF"""
)
# In running text, "PHP 7" and "MAD 2" are more often titles than prices.
_ALSO_WORDS = word_set("AED ARS CLP COP ILS MAD PEN PHP RON SAR TRY")
_BY_WORD = {word.lower().rstrip("."): code for word, code in _WORDS.items() if code}

CURRENCY_SIGNS = "".join(sign for sign in _SYMBOLS if len(sign) == 1 and not sign.isalpha())
CURRENCY_LETTERS = "".join(filter(str.isalpha, _SYMBOLS))
"""Those that follow an amount in Chinese, Japanese and Korean."""
CURRENCY = "(?:(?:{})?\\$|[{}]|(?<![A-Za-z])(?:{})(?![A-Za-z]))".format(
    "|".join(symbol[:-1] for symbol in _SYMBOLS if len(symbol) > 1),
    CURRENCY_SIGNS + CURRENCY_LETTERS,
    "|".join([*sorted(_CODES - _ALSO_WORDS), *(word.replace(".", r"\.?") for word in _WORDS)]),
)
"""The pattern of a currency beside an amount, in running text."""
_FIGURE = r"(?:\d{1,3}(?:[,.'\u00a0\u202f]\d{3})+|\d{1,9})(?:[.,](?:\d\d?|--?|–))?(?!\d)"
AMOUNT = re.compile(
    rf"{CURRENCY}\s?{_FIGURE}|(?<![\d.,]){_FIGURE}\s?{CURRENCY}(?!\d)(?!\s\d+[.,]\d\d(?!\s?{CURRENCY}))"
)
"""An amount with its currency, in running text."""

_BARE = re.compile(r"\+? ?\d{1,6}(?:[.,]\d+)?|\D{0,20}\d{1,4}[.,]\d\d\D{0,20}")
_NO_CHARGE = re.compile(
    r"(?i)free\b|gr[aá]tis|gratuit|offerte?s?\b|kostenlos|(?:kosten|porto)frei|\bfrei\b|\bincl|\binkl|compris"
    r"|darmow|бесплатн|包邮|無料|\bfri\b|\bon us\b|post.?paid"
    r"|\bno (?:extra )?(?:charge|cost|postage|shipping|delivery)\b(?! to (?!pay)| avail)"
)
_IF_ENOUGH = re.compile(
    r"(?i)\b(?:over|above|from|ab|dès|à partir de|a partir de|vanaf|oltre|orders? of)\W{0,3}(?:\w{1,3}\W{1,2})?\d"
    r"|\b(?:with|for|mit|avec) (?:prime|club|member)"
)
_PLAIN = re.compile(rf"([{CURRENCY_SIGNS}]|[A-Z]{{3}} ?)?(0|[1-9][0-9]{{0,8}})[.,]([0-9]{{2}})")
_FREE = frozenset(["free", "gratis", "gratuit", "kostenlos", "grátis", "бесплатно", "免费", "免費", "無料"])
# "Was £9 Now £5"
_REDUCED = re.compile(
    r"(?i)(?<=\d)\D{0,8}?\b(?:now|jetzt|maintenant|ahora|ora|agora|nu|sale price)\b(?=\D{0,8}\d)"
)
# "$21 34": the cents stood in an element of their own.
_RAISED_CENTS = re.compile(r"^([^\d]*\d[\d,]*)[.,]? (\d\d)(?=\D{0,5}$)")
_LETTERS = re.compile(r"[^\W\d_]+")


def parse_price(text: str) -> str | None:
    """The amount in `text`, with a point and two decimals."""
    if plain := _PLAIN.fullmatch(text):
        return f"{plain[2]}.{plain[3]}"
    if text.lower().strip("!. ") in _FREE:
        return "0.00"
    from price_parser import Price

    # The hint makes the library take the number beside the symbol, as in "2 used from $4.10".
    text = unicodedata.normalize("NFKC", text[:200]).replace("'", "").replace("’", "")
    text = _RAISED_CENTS.sub(r"\1.\2", _REDUCED.split(text)[-1])
    beside = re.search(rf"[{CURRENCY_SIGNS}] ?[0-9][0-9., ]*", text)
    follows_amount = beside and text[: beside.start()].rstrip()[-1:].isdigit()
    amount = Price.fromstring(beside[0] if beside and not follows_amount else text).amount
    return f"{amount:.2f}" if amount is not None and amount < 10**12 else None


def parse_shipping(text: str) -> str | None:
    """What postage costs. "Free shipping" is 0; "free over $35" and "ships in 2 days" do not say."""
    if _IF_ENOUGH.search(text := text[:200]):
        return None
    if priced := AMOUNT.search(text):
        return parse_price(priced[0])
    if _NO_CHARGE.search(text):
        return "0.00"
    return parse_price(text) if _BARE.fullmatch(text) else None


def is_currency_code(text: str) -> bool:
    return text in _CODES or text in _RARER_CODES


def parse_currency(text: str) -> str | None:
    """The ISO 4217 code of the currency in `text`. A bare $ is USD and a bare ¥ is JPY."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    if len(text) == 3 and text.isascii() and text.isalpha() and text.isupper():
        return text
    return _currency(text.strip("0123456789., ")[:200])


@lru_cache(maxsize=256)
def _currency(text: str) -> str | None:
    for word in _LETTERS.findall(text):
        if word in _CODES or (word == text and word.upper() in _CODES):
            return str(word.upper())
        if word.lower() in _BY_WORD:
            return _BY_WORD[word.lower()]
    return next((code for symbol, code in _SYMBOLS.items() if symbol in text), None)
