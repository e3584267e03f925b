"""Languages, as ISO 639-1 codes."""

import re
from functools import lru_cache

from olera_scrapy.domain.text import fold

_NAMES = """
ar ara arabic arabisch arabe العربية
ca cat catalan catala
cs cze ces czech cestina
da dan danish dansk
de ger deu german deutsch allemand aleman tedesco alemao duits немецкии
el gre ell greek ελληνικα
en eng english englisch anglais ingles inglese engels англиискии 英语 英語 英文
es spa spanish spanisch espagnol espanol castellano spagnolo espanhol spaans испанскии
fa per fas persian farsi
fi fin finnish suomi
fr fre fra french franzosisch francais frances francese frans французскии
he heb hebrew עברית
hi hin hindi
hu hun hungarian magyar
id ind indonesian
it ita italian italienisch italien italiano italiaans
ja jpn japanese japanisch japonais japones 日本語 日语 日文
ko kor korean 한국어
la lat latin latein
nl dut nld dutch niederlandisch neerlandais nederlands
no nor norwegian norsk
pl pol polish polnisch polski
pt por portuguese portugiesisch portugais portugues portoghese
ro rum ron romanian romana
ru rus russian russisch russe ruso russo русскии
sv swe swedish svenska
th tha thai
tr tur turkish turkce
uk ukr ukrainian украінська
vi vie vietnamese
zh chi zho chinese chinesisch chinois chino 中文 简体中文 繁體中文 汉语
"""
_CODES = {name: line[:2] for line in _NAMES.splitlines() for name in line.split()}
_REGION = re.compile(r"[-_][a-z]{2,4}$| ?\([^()]*\)$")
_TAG = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8})*")


@lru_cache(maxsize=512)
def usual_language(text: str) -> str | None:
    """The code of a widely used language. Among all languages, too many words are the name or code of one."""
    return _CODES.get(_REGION.sub("", fold(text[:60])))


@lru_cache(maxsize=512)
def parse_language(text: str) -> str:
    """The two-letter code for a BCP 47 tag, an ISO 639 code or a name in any language, or else `text` as it is."""
    if len(text) > 60:
        return text
    code = usual_language(text) or _by_tag(text) or _by_name(text.partition("(")[0].strip(" ."))
    # CLDR takes Tagalog for Filipino, which has no two-letter code.
    return "tl" if code == "fil" else code if len(code) == 2 else text


def _by_tag(text: str) -> str:
    import langcodes

    if not (_TAG.fullmatch(text) and langcodes.tag_is_valid(text)):
        return ""
    return langcodes.Language.get(text).prefer_macrolanguage().language or "und"


def _by_name(name: str) -> str:
    import langcodes

    try:
        code = langcodes.find(name).prefer_macrolanguage().language or ""
    except LookupError:
        return ""
    # The library is content with the first words, and so would take "English, French" for English.
    start = " ".join(re.split(r"[ ,;/]+", name)[:-1])
    return "" if start and _by_name(start) == code else code
