"""What currencies are called. The usual signs and words are here; all codes and English names come from CLDR."""

import re
from functools import cache, lru_cache

from olera_scrapy.domain.names import word_set
from olera_scrapy.domain.text import folded_words

# "元" and "kr" are each the money of several countries.
_SIGNS = {
    "$": "USD", "£": "GBP", "€": "EUR", "円": "JPY", "¥": "JPY", "￥": "JPY", "₹": "INR", "₽": "RUB", "₩": "KRW",
    "원": "KRW", "₺": "TRY", "₪": "ILS", "₴": "UAH", "₫": "VND", "฿": "THB", "₦": "NGN", "₱": "PHP",
    "৳": "BDT", "₸": "KZT", "₾": "GEL", "₡": "CRC", "₲": "PYG", "₵": "GHS", "₭": "LAK", "₮": "MNT", "₼": "AZN",
    "֏": "AMD", "៛": "KHR", "؋": "AFN", "元": None,
}  # fmt: skip
# Any other prefix is the start of the currency's code, as in "SG$" and "CN¥".
_PREFIXED = {
    "US$": "USD", "CA$": "CAD", "CDN$": "CAD", "CAN$": "CAD", "C$": "CAD", "AU$": "AUD", "AUS$": "AUD", "A$": "AUD",
    "NZ$": "NZD", "HK$": "HKD", "NT$": "TWD", "MX$": "MXN", "MEX$": "MXN", "S$": "SGD", "R$": "BRL", "COL$": "COP",
    "RD$": "DOP", "EC$": "XCD", "J$": "JMD", "N$": "NAD", "MOP$": "MOP", "BDS$": "BBD", "U$": "USD", "E£": "EGP",
    "UK£": "GBP", "RMB¥": "CNY",
}  # fmt: skip
_WORDS = {
    "Euro": "EUR", "Euros": "EUR", "euro": "EUR", "euros": "EUR", "Rs.": "INR", "руб.": "RUB", "грн.": "UAH",
    "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "lei": "RON", "TL": "TRY", "RMB": "CNY", "SFr.": "CHF", "kr.": None,
    "KSh": "KES", "Ksh": "KES", "RM": "MYR", "Rp.": "IDR", "лв.": "BGN", "дин.": "RSD", "KD": "KWD",
}  # fmt: skip
# These mean money only beside an amount that is known to be a price. Points and spaces are left out.
_SHORT_WORDS = {
    "KWD": "دك", "BHD": "BD دب", "JOD": "JD دأ", "OMR": "RO رع", "TND": "DT دت", "LYD": "LD دل", "QAR": "QR رق",
    "SAR": "SR رس", "AED": "دإ", "EGP": "LE £E جم", "MAD": "دم", "DZD": "دج", "IQD": "دع", "ILS": "NIS ש\"ח ש״ח",
    "USD": "U$S U$D $US dollar dollars 美元", "CAD": "$CA $CAN", "AUD": "$A $AU", "NZD": "$NZ", "UYU": "$U",
    "GBP": "pound pounds", "EUR": "евро ευρώ", "JPY": "yen 日元", "CNY": "yuan 人民币", "TWD": "NTD", "KRW": "won",
    "ZAR": "R rand", "PEN": "S/", "GTQ": "Q", "PYG": "Gs", "GHS": "GH₵ GH¢", "TZS": "TSh", "UGX": "USh", "BDT": "Tk",
    "VND": "đ VNĐ", "THB": "baht บาท", "RUB": "р рублей рубля", "KZT": "тг", "MKD": "ден", "BAM": "KM",
    "SEK": "Skr", "DKK": "Dkr", "NOK": "Nkr", "DEM": "DM", "BRL": "reais", "NPR": "NRs", "INR": "रु",
}  # fmt: skip
_CODES = word_set(
    """AUD BDT BGN BHD BRL CAD CHF CNY CZK DKK EGP EUR GBP HKD HUF IDR INR ISK JOD JPY KES KRW KWD LKR MXN MYR NGN
    NOK NZD OMR PKR PLN QAR RSD RUB SEK SGD THB TND TWD UAH USD UYU VND ZAR"""
)
"""The usual codes that are no words. In running text, "PHP 7" and "MAD 2" are more often titles than prices."""
_BY_WORD = {word.lower().rstrip("."): code for word, code in _WORDS.items()}
_BY_SHORT_WORD = {word: code for code, words in _SHORT_WORDS.items() for word in words.split()}
_WRITTEN_WITH = {"$": ("Dollar", "Peso"), "£": ("Pound",), "¥": ("Yen", "Yuan")}
_WITH_PREFIX = re.compile(r"([A-Za-z]{1,3})( ?)([$£¥])")

CURRENCY_SIGNS = "".join(sign for sign in _SIGNS if not sign.isalpha())
CURRENCY_LETTERS = "".join(filter(str.isalpha, _SIGNS))
"""Those that follow an amount in Chinese, Japanese and Korean."""
CURRENCY = (
    # With a space, "Programming in C $25" and "Berkeley, CA $25" are no Canadian prices.
    r"(?:(?:{}|(?<![A-Za-z])(?:AR|CL|SG|TT|Mex|Can|(?:AU|NZ|HK|NT|SG|MX|CDN|(?<![A-Za-z&] )C) ))?\$"
    r"|(?<![A-Za-z])(?:E£|CN¥)|[{}]|(?<![A-Za-z])(?:{})(?![A-Za-z]))"
).format(
    "|".join(sign[:-1] for sign in _PREFIXED if sign.endswith("$")),
    CURRENCY_SIGNS + CURRENCY_LETTERS,
    "|".join([*sorted(_CODES), *(word.replace(".", r"\.?") for word in _WORDS)]),
)
"""The pattern of a currency beside an amount, in running text."""


@lru_cache(1024)
def sure_currency(token: str) -> str | None:
    """The code for a sign or word that can only be money; "" if several countries have it, else None."""
    if prefixed := _WITH_PREFIX.fullmatch(token):
        prefix, gap, sign = prefixed[1], prefixed[2], prefixed[3]
        if gap and (not prefix.isupper() and prefix not in ("Can", "Cdn", "Mex", "Aus")):
            return None
        if code := _PREFIXED.get(prefix.upper() + sign):
            return code
        fitting = (it for it in _current() if it.startswith(prefix.upper()) and is_written_with(it, sign))
        code = next(fitting, None) if len(prefix) > 1 else None
        return code or ("" if len(prefix) < 3 and prefix.isupper() and not gap and sign == "$" else None)
    word = token.lower().rstrip(".")
    if token in _SIGNS or word in _BY_WORD:
        return _SIGNS.get(token) or _BY_WORD.get(word) or ""
    if word.upper() in _CODES:
        return word.upper()
    return _BY_SHORT_WORD.get(token.replace(" ", "")) if not token.isalpha() and len(token) > 1 else None


def possible_currency(token: str) -> str | None:
    """The code for a word that is money if it stands beside a price: "ALL", "KD"."""
    word = token.replace(".", "")
    return (
        _BY_SHORT_WORD.get(word)
        or _BY_SHORT_WORD.get(word.lower())
        or (word if is_currency_code(word) else None)
    )


def named_currency(text: str) -> str | None:
    """The code for an English name in `text`, as in "25 Canadian dollars"."""
    words = [word.removesuffix("s") for word in folded_words(text)]
    phrases = (" ".join(words[at : at + size]) for size in (4, 3, 2) for at in range(len(words) - size + 1))
    return next(filter(None, (_by_name().get(phrase) for phrase in phrases)), None)


def is_currency_code(text: str) -> bool:
    """Whether ISO 4217 has it, or had it."""
    return text in _CODES or (len(text) == 3 and text.isupper() and text in _names())


def is_written_with(code: str, sign: str) -> bool:
    return sign in _WRITTEN_WITH and _names().get(code, "").endswith(_WRITTEN_WITH[sign])


@lru_cache(256)
def decimals_of(code: str | None) -> int:
    """How many decimals its prices are written with."""
    if not code:
        return 2
    from babel.numbers import get_currency_precision

    return get_currency_precision(code)


@cache
def _names() -> dict[str, str]:
    from babel import Locale

    return dict(Locale("en").currencies)


@cache
def _current() -> list[str]:
    from babel.core import get_global

    periods = (period for territory in get_global("territory_currencies").values() for period in territory)
    return sorted({code for code, _, end, is_tender in periods if is_tender and not end})


@cache
def _by_name() -> dict[str, str]:
    return {
        " ".join(it.removesuffix("s") for it in folded_words(_names().get(code, ""))): code
        for code in _current()
    }
