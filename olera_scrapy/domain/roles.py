"""The words by which a credit says who did what, such as "translated by", "(ILT)" and ", editor."."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from olera_scrapy.domain.patterns import late

# Nouns and abbreviations, which stand after a name, or before it with a colon.
_MAKER = (
    r"(?:(?:series|general|volume|contributing|goodreads|joint) |co-?)?(?:authors?|editors?)|contributors?|compilers?"
    r"|photographers?|auteurs?(?: du texte)?"
    r"|autora?|autore|verfasser(?:in)?|herausgeber(?:in)?|hrsg|éditeur scientifique|автор"
)
_HELPER = (
    r"translators?|illustrators?|narrators?|translation|illustrations?|foreword|introduction|preface|afterword"
    r"|(?:writer|author) of (?:introduction|preface|foreword|afterword|added \w+|supplementary textual content)"
    r"|übersetzer(?:in)?|übersetzung|illustratorin|illustrationen|sprecher(?:in)?|erzähler(?:in)?|vorwort|nachwort"
    r"|traduct(?:eur|rice|ion|ora?)|illustrat(?:eur|rice|ore)|narrat(?:eur|rice|ore)|préface|traducción|ilustradora?"
    r"|ilustraciones|narradora?|prólogo|tradutt(?:ore|rice)|traduzione|tradutora?|tradução|vertaler|vertaling"
    r"|översättare|oversætter|oversetter|illustratör|uppläsare|kääntäjä|kuvittaja|tłumacz(?:enie)?|przekład|ilustrator"
    r"|překladatel|ilustrátor|çevirmen|çeviren|переводчик|перевод|иллюстратор|художник|чтец"
)
_SHORT_HELPER = r"tr|trs|trans|transl|trad|übers|ill|illus|illustr|ilustr|narr|introd|tł|пер|ил"
_HELPER_CODE = r"trn|trl|ilt|nrt|frw|int|aft|aui|reader|read|übs|il"
# Participles, which stand before a name with "by".
_MADE = (
    r"written|edited|compiled|selected|adapted|revised|retold|created|prepared|issued|contributions?|photographs"
    r"|text|words|story"
)
_HELPED = r"translated|illustrated|narrated|read|performed|introduced|pictures|drawings|decorations|notes"
_DONE = rf"(?:{_MADE}|{_HELPED}|{_HELPER}|(?:{_SHORT_HELPER}|ed)\.)"
_MADE_ABROAD = (
    r"(?:herausgegeben|hrsg\.|hg\.|bearbeitet|bearb\.)(?: und \w+)? von|(?:édité|dirigé|présenté) par"
    r"|sous la direction de|editado por|edición de|a cura di|под ред(?:акцией|\.)"
)
_HELPED_ABROAD = (
    r"(?:aus dem \w+\.?(?: \w+\.?){0,2}?|(?:ins deutsche )?(?:übersetzt|übertragen|übers\.)|deutsch|illustriert|ill\."
    r"|gelesen|gesprochen|mit (?:\w+ )?(?:illustrationen|bildern|zeichnungen|vorwort|nachwort)) von"
    r"|(?:traduit|trad\.|illustré|ill\.|lu)(?: (?:de l['’]|du )\w+(?: \([^()]{1,20}\))?)?(?: et \w+)? par"
    r"|(?:traducido|traduzido|ilustrado|narrado)(?: d(?:el|o) \w+)? por|(?:tradotto|illustrato|letto) da"
    r"|(?:vertaald|geïllustreerd|voorgelezen)(?: uit het \w+)? door|(?:översatt|oversat|oversatt|illustrerad) a[vf]"
    rf"|(?:{_HELPER}|trad\.)(?: d(?:el|all['’]|o) ?\w+)? (?:de|di|von|av)|przeł(?:ożyła?|\.)|пер(?:евод|\.) с \w+\.?"
)
_NOUN = rf"(?:{_MAKER}|{_HELPER})(?:\(s\))?"
_TERM = rf"(?:(?:{_NOUN}|(?-i:tr|trans|ill|illus|eds))\b\.?|(?:{_SHORT_HELPER}|eds?|comp)\.)"
_BEFORE = (
    rf"\b(?:with (?:[\w-]+ ){{0,3}}?)?{_DONE}(?:,? (?:from|into) (?:the )?\w+(?: \w+)??"
    rf"|(?:,|,? (?:and|&|with|and with)) (?:an? )?(?:new )?{_DONE}){{0,4}},? by\b:?"
    rf"|\b(?:{_MADE_ABROAD}|{_HELPED_ABROAD})(?= )|\b{_NOUN} ?[:-]|\bby \({_NOUN}\)"
    rf"|(?:^|(?<=; )|(?<=\())(?:{_NOUN},|(?-i:{_SHORT_HELPER}|Trans|Trad|Übers|Пер)\.)(?= \w)"
    rf"|(?<=, )(?-i:(?:{_SHORT_HELPER})\.(?= [A-Z][^,;]*(?:;|$)))"
    r"|(?:译者|譯者|訳者|绘者|옮긴이) ?[:：]"
)
_AFTER = (
    rf"(?:,| -|(?<=\d[-.])|(?<=[a-z)]\.)) ?{_TERM}(?:(?:,| and| &) {_TERM})*(?= ?(?:[,;/|&]|and |$))"
    r"|[ /]?(?:[编編]?著|主[编編]|[翻编編]?[译譯訳]|(?<=[ /])[绘繪絵]| 지음| 옮김| 그림)(?=[ ,;、，；/]|$)"
)
_IN_BRACKETS = rf"(?:{_NOUN}|{_DONE}|{_SHORT_HELPER}|{_HELPER_CODE}|eds?|edt|aut|[译譯訳绘絵])\.?(?: by)?"
_MARK = late(
    rf"(?i)(?P<after>[(\[（]{_IN_BRACKETS}(?:(?:, ?|/| and | & ){_IN_BRACKETS})*[)\]）])|(?P<before>{_BEFORE})|{_AFTER}"
)
_IS_MAKER = late(
    rf"(?i)\b(?:{_MAKER}|{_MADE}|{_MADE_ABROAD}|eds?|edt|aut|comp)\b(?! of)|[著编編]|지음|^(?:hg|hrsg|bearb)\."
)
_OPENING = late(rf"(?i:{_BEFORE})|(?:by|von|par|por|door|av|af|di)\]? (?![a-z])|By [A-Z]\S* [A-Z]\S*\.$")
# Full names alone hold no mark, which is far quicker to tell.
_NAMES_ALONE = late(
    r"(?:(?:(?:[A-Z]\.|(?!By |Von )(?:Mc)?[A-Z][a-z]++(?<!or)(?<!ors)) ?){2,3}+(?:[,;] | ?& |and |$))+"
)
_PLURAL = late(r"(?i)ors\b|\btrs\b")


class Stretch(NamedTuple):
    """The names between two marks."""

    text: str
    opens_with_helpers: bool
    """It follows "translated by" or the like."""
    last_helpers: int
    """How many of its last names the next mark, such as "(Translator)", may be about."""


def stretches(credit: str) -> Iterator[Stretch]:
    """One who also wrote or edited is no helper: "written and illustrated by"."""
    start, opens = 0, False
    for mark in () if _NAMES_ALONE.fullmatch(credit) else _MARK.finditer(credit):
        is_helper = not _IS_MAKER.search(mark[0])
        last = (len(credit) if _PLURAL.search(mark[0]) else 1) if is_helper and not mark["before"] else 0
        yield Stretch(_unenclosed(credit[start : mark.start()], start), opens, last)
        start, opens = mark.end(), is_helper and bool(mark["before"])
    yield Stretch(_unenclosed(credit[start:], start), opens, 0)


def _unenclosed(text: str, start: int) -> str:
    """The names after a mark end with the bracket that it stands in: "(translated by Bo Ek)"."""
    return re.sub(r"^([^(\[]*?)[)\]]", r"\1;", text) if start else text


def opens_with_role(text: str) -> bool:
    return bool(_OPENING.match(text))
