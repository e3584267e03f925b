"""Whole numbers, and decimals in a field's own unit."""

import re
from decimal import Context, Decimal

from olera_scrapy.domain.numbers import FIGURE, is_ambiguous, number_of, western
from olera_scrapy.domain.patterns import late

_PREFIXES = {"": 0, "k": 3, "M": 6, "G": 9, "T": 12, "c": -2, "d": -1, "m": -3, "μ": -6, "n": -9}
_PREFIX_NAMES = {"": "", "kilo": "k", "centi": "c", "milli": "m"}
_METRIC = {
    "g": "gram gramme gramm gr", "m": "metre meter", "l": "litre liter ltr", "W": "watt", "V": "volt",
    "A": "ampere amp", "Wh": "", "Ah": "", "Hz": "hertz", "B": "byte", "N": "newton", "Pa": "pascal",
}  # fmt: skip
# Gallons, pints and tons are left out: they differ between countries.
_OTHERS = (
    ("g", "1000", "kilo kgs кг"), ("g", "1", "г"), ("g", "1000000", "t tonne"), ("g", "453.59237", "lb pound"),
    ("g", "28.349523125", "oz ounce"), ("m", "0.0254", 'in inch inches " ′′'), ("m", "0.3048", "ft foot feet ' ′"),
    ("m", "0.9144", "yd yard"), ("m", "1609.344", "mi mile"), ("m", "0.01", "см"), ("m", "0.001", "мм"),
    ("l", "0.001", "cc mL"), ("Pa", "100000", "bar"), ("Pa", "6894.757293", "psi"), ("s", "1", "s sec second"),
    ("s", "60", "min minute minuten minuto minuti mn мин 分 分钟"),
    ("s", "3600", "h hr hour std stunde stunden ч 時間"),
)  # fmt: skip
_UNITS = {
    **{
        prefix + base: (base, Decimal(10) ** power) for base in _METRIC for prefix, power in _PREFIXES.items()
    },
    **{
        word + name: (base, Decimal(10) ** _PREFIXES[prefix])
        for base, spelt in _METRIC.items()
        for name in spelt.split()
        for word, prefix in _PREFIX_NAMES.items()
    },
    **{name: (base, Decimal(worth)) for base, worth, spelt in _OTHERS for name in spelt.split()},
}
_IN_ANY_CASE = {
    name.lower(): _UNITS[name] for name in ("kB", "MB", "GB", "TB", "W", "kW", "V", "mAh", "Wh", "kWh")
}
_SMALL_UNITS = ("g", "mg", "mm", "ml")
_PART = late(rf"(?:(\d+) )?(\d{{1,3}})[/⁄]([1-9]\d?)(?!\d)|({FIGURE.pattern})")
_ASIDE = late(r"\([^()]*\)|^(?![-−]?\.?\d)[^\d<>≤≥]*?(?=(?:(?<!\w)[-−])?\.?\d)")
_LIMIT = late(r"(?i)[<>≤≥]|\b(?:up to|under|over|less than|more than|bis)\b")
_UNIT = late(r"[^\d\s,;x×–-][^\s,;]{0,11}")
_CLOCK = late(r"(\d\d?):([0-5]\d):([0-5]\d)")
_ROUNDING = Context(prec=9)


def parse_count(text: str, unit: str | None = None) -> str | None:
    """The first number in `text`, unless it has decimals; or else its measure in `unit`, to the nearest whole."""
    if text.isascii() and text.isdigit():
        return text[:15].lstrip("0")
    if unit and (measure := parse_decimal(text, unit)):
        return str(round(Decimal(measure)) or "")
    text = western(text[:200])
    figure = FIGURE.search(text)
    if (
        not figure
        or "⁄" in text
        or (unit and _worth(text[figure.end() :].strip().partition(" ")[0]) not in (None, _worth(unit)))
    ):
        return None
    # "1.250 kg" is more likely to have decimals than "1.250 copies".
    is_measure = is_ambiguous(figure[0]) and _worth(text[figure.end() :].strip())
    number = (
        Decimal(parse_decimal(figure[0] + " kg", "kg") or 0)
        if is_measure and "." in figure[0]
        else number_of(figure[0])
    )
    return str(int(number)) if number and number == int(number) else None


def parse_decimal(text: str, unit: str | None = None) -> str | None:
    """The measure in `text` as a number of `unit`. Without a `unit`, the text's own stays: "1.5 kg".

    "1 lb 4 oz" is added up. A range, a limit, or a unit that cannot be converted gives None.
    """
    text = western(text[:200])
    if _LIMIT.search(text):
        return None
    text = _CLOCK.sub(r"\1 h \2 min \3 s", " ".join(_ASIDE.sub("", text).split()))
    parts = list(_PART.finditer(text))
    ends = [part.start() for part in parts[1:]] + [len(text)]
    total, last = Decimal(0), None
    for part, end in zip(parts, ends, strict=False):
        given = text[part.end() : end].strip(" ,").removeprefix("-").removesuffix(" net")
        number = _number(part, given)
        if number is None or (len(parts) > 1 and not (unit and given)):
            return None
        if unit is None:
            shown = _shown(-number if text[0] in "-−" else number)
            return f"{shown} {given}".strip() if not given or _UNIT.fullmatch(given) else None
        factor = _factor(given, unit)
        if factor is None or (last is not None and factor >= last):
            return None
        total, last = total + number * factor, factor
    return _shown(-total if text[0] in "-−" else total) if parts else None


def is_unit(text: str) -> bool:
    """Whether `text` begins with a unit that can be converted."""
    return any(_worth(word.strip(",;)")) for word in text.split()[:1])


def _number(part: re.Match[str], unit: str) -> Decimal | None:
    whole, numerator, denominator, figure = part.groups()
    if not figure:
        is_fraction = int(numerator) < int(denominator) and int(denominator) in (2, 3, 4, 8, 16, 32, 64)
        return int(whole or 0) + Decimal(numerator) / int(denominator) if is_fraction else None
    if not is_ambiguous(figure) or unit in _SMALL_UNITS:
        return number_of(figure)
    has_decimals = "." in figure and not (unit and figure.endswith("0"))
    return number_of(figure, thousandths=True) if has_decimals else None


def _factor(given: str, unit: str) -> Decimal | None:
    if given in ("", unit):
        return Decimal(1)
    wanted = _worth(unit)
    found = _worth("min" if wanted and wanted[0] == "s" and given.lower() == "m" else given)
    if wanted and found:
        return found[1] / wanted[1] if found[0] == wanted[0] else None
    return Decimal(1) if given.lower() == unit.lower() else None


def _worth(unit: str) -> tuple[str, Decimal] | None:
    """What it measures, and how many of the base unit it is."""
    unit = unit.rstrip(".")
    lower = unit.lower()
    spellings = (
        (lower, unit)
        if unit in ("MM", "ML", "Kg")
        else (unit, lower, lower.removesuffix("s") * (len(unit) > 2))
    )
    return next((_UNITS[it] for it in spellings if it in _UNITS), _IN_ANY_CASE.get(lower))


def _shown(number: Decimal) -> str:
    return f"{number.normalize(_ROUNDING) + 0:f}"
