"""Taking apart what cataloguers write by the rules of ISBD: titles, imprints and extents."""

import re
from collections.abc import Iterable, Sequence

from olera_scrapy.domain import names
from olera_scrapy.domain.filed_names import is_organisation
from olera_scrapy.domain.numbers import western
from olera_scrapy.domain.patterns import late
from olera_scrapy.domain.people import name_words, parse_people
from olera_scrapy.domain.places import is_place
from olera_scrapy.domain.roles import opens_with_role
from olera_scrapy.domain.text import fold, folded_words, squeeze

_LONGEST = 2000
_ABBREVIATIONS = names.SUFFIXES | names.word_set(
    """assn assoc aufl ausg bd bros cia cie comp dept div dr ed edit eds esq etc hrsg impr inst intl lib libr ltda mr
    mrs ms nachf no pp pr prof pt pty pub publ pubns pubs pvt rev ser soc st univ usw verl vol vols vs изд"""
)
# The general material designations of ISBD and AACR2, and their usual translations.
_MEDIUM = late(
    r"(?i) ?\[(?:electronic resource|(?:sound|video) ?recording|micro(?:form|film|fiche)|(?:printed )?(?:text|music)"
    r"|computer file|cartographic material|motion picture|manuscript|braille|kit|graphic|multimedia"
    r"|elektronische ressource|tonträger|mikroform|bildtonträger|ressource électronique|texte imprimé"
    r"|enregistrement sonore|recurso electrónico|recurso eletrônico|texto impreso|grabación sonora"
    r"|risorsa elettronica|elektronisk res+urse?|dokument elektroniczny|электронный ресурс|текст|电子资源|電子資源)\]"
)
_END_MARK = late(r"(?: [/:;=]|,)$")
_INITIAL = late(r"\b[^\W\da-z]\.")
_UNKNOWN = late(
    r"(?i)s\. ?[nel]\.?|o\. ?[vo]\.?|б\. ?[им]\.?|n\. ?p\.?|sine nomine|.*(?:not identified|nicht ermittel|non identifi"
    r"|no identificad).*"
)
_IMPRINT_YEAR = late(
    r"(?:[,;] ?|(?<=\]) |\. )((?:[\w ]{1,9} \d\d? (?=\[))?"
    r"(?:\[?(?:c|p|©|℗|ca\.|cop\.|copyright|impr\.|D\.? ?L\.?|between)? ?\[?"
    r"(?:1[3-9]|2[05])\d[\du-](?!\d)|\[(?:1\d--|n\. ?d\.|s\. ?[ad]\.|date of)|M[MDC][MDCLXVI]{2,}\b)"
    r"(?:[\d\W]|\b(?:c|p|i\.e|or|and|cop|printing|publication not identified)(?![a-z]))*)$"
)
_PLAIN_NAME = late(r"[^.,:;=/\[\]]{1,30}(?<!identified)(?:,? (?:Inc|Ltd|Co)\.)?")
_QUALIFIED_PLACE = late(r"^\[|\]$|, (?:[A-Z]{2}|[A-Z][a-z]{0,5}\.|[A-Z]\. ?[A-Z]\.)$| ; ")
_NUMBER = r"(?<![\d.,])(?:\d{1,3}(?:[,. ]\d{3})+|\d{1,6})(?![.,]?\d)"
_PAGES = late(
    rf"(?i)(?!(?:19|20)\d\d, \d{{3}})((?:\[?{_NUMBER}\]?, (?:[ivxlc]+, )?)*\[?{_NUMBER}\]?)"
    r"(?: ?\[i\.e\.,? (\d+)\])?[ -]?(?:(?:un)?numbered )?"
    r"(?:pp?\b|p[aá]g|pg|s\b|seiten|sid|str|blz|с\b|стр|σ|ص|页|頁|ページ|쪽|leaves\b"
    r"|l\.|bl\b|ff?\.)(?!\.? of pl)"
)
_PLAIN_PAGES = late(r"([1-9][0-9]{0,4})(?:\.0| pages| pp?\.?)?")
_NO_PAGES = late(
    r"(?i)(?:\d[\d.,]* ?[-x×] ?)*\d[\d.,]* ?(?:[cm]m|см|in|inch(?:es)?|v|vols?|volumes?|t|tom[eo]s?|bde?|bände|т"
    r"|[kmg]b|k?g|oz|lbs?|h|hrs?|hours?|min|minutes|std|sec|(?:audio |sound |video)?(?:discs?|cassettes?|files?)"
    r"|cds?|dvds?|maps|plates|ill\w*|micro\w+|sheets|words|st|nd|rd|th|册|冊|巻)\b"
    r"|\bin-\d+|\d+[:°]\d*|\bpp?\. ?\d+ ?[-–] ?\d+"
    # Whatever else there is so little of is no pages: "1 online resource".
    r"|(?<![\d.,])\d ?[^\W\d]"
)


def without_end_mark(text: str) -> str:
    """Without the mark that leads on to the next element, or a full stop that ends no abbreviation."""
    while text.endswith((".", ",", "/", ":", ";", "=")):
        last = text[:-1].rpartition(" ")[2].rpartition("-")[2]
        is_stop = text[-1] == "." and "." not in last and not (len(last) == 1 and last.isalpha())
        if not (is_stop and fold(last) not in _ABBREVIATIONS) and not _END_MARK.search(text[-2:]):
            break
        if not (shorter := text[:-1].rstrip()):
            break
        text = shorter
    return text


def title_and_statement(text: str, people: Sequence[str]) -> tuple[str, str]:
    """The title, and who it says is responsible, from "Emma [text] / by Jane Austen.". `people` are known to be."""
    if len(text) > _LONGEST:
        return text, ""
    if "[" in text:
        text = _MEDIUM.sub("", text).strip() or text
    for slash in re.finditer(" / ", text):
        if _is_statement(statement := text[slash.end() :], people):
            return without_end_mark(text[: slash.start()]), without_end_mark(statement)
    # The last stop of "Eat. Sleep. Read." belongs to the title.
    is_in_sentences = text.endswith(".") and re.search(r"[a-z]{2}\. [A-Z][^.]*\. [A-Z]", text)
    return text if is_in_sentences else without_end_mark(text), ""


def _is_statement(text: str, people: Sequence[str]) -> bool:
    """Not the second half of "Either / Or", nor of "Oliver Twist / David Copperfield"."""
    first = text.partition(" ; ")[0]
    if " / " in first:
        return False
    if opens_with_role(text.lstrip("[")) or opens_with_role(text.partition(" ; ")[2]):
        return True
    named = parse_people([first.strip("[].")])
    known = [set(name_words(person)) for person in people]
    for words in map(name_words, named[:1]):
        # A given name alone, as in "Peter and Wendy", does not name an author who happens to have it.
        if len(words) == 1 and any(name_words(person)[-1:] == words for person in people):
            return True
        if 1 < len(words) < 6 and any(
            words[-1] in it and (words[0] in it or _abbreviates(words, it)) for it in known
        ):
            return True
    if text.endswith(".") or "et al" in text:
        return bool(named) and all(map(_may_be_a_name, named))
    return bool(_INITIAL.match(first)) and all(names.person_likeness(name) == 1 for name in named)


def _may_be_a_name(text: str) -> bool:
    likeness = names.person_likeness(text)
    is_two_words = likeness == 0.5 and " " in text and text.istitle()
    return likeness > 0.5 or is_two_words or fold(text) in names.SINGLE or is_organisation(text)


def _abbreviates(words: list[str], known: set[str]) -> bool:
    return any(word[0] == words[0][0] for word in known - {words[-1]})


def publisher_and_date(text: str, hints: Iterable[str] = ()) -> tuple[str, str]:
    """The first publisher and the date in "London : Dent ; New York : Dutton, 1906.". Either may be ""."""
    if len(text) > _LONGEST or _PLAIN_NAME.fullmatch(text):
        return text, ""
    dated = _IMPRINT_YEAR.search(text)
    name = text[: dated.start()].rstrip() if dated else text
    place, colon, rest = name.partition(": ")
    if not colon and is_place(name):
        place, colon, rest = name.rpartition(" ; ")
    if (
        colon
        and not is_place(rest.partition(",")[0] or rest)
        and _is_imprint_place(place, bool(dated), hints)
    ):
        name = re.split(" ?; | : ", rest)[0]
        # German citations put no comma before the year.
        name = name if dated else re.sub(r" (?=(?:1[5-9]|20)\d\d\.?$)", ", ", name)
    name = without_end_mark(name)
    # Brackets mark what the cataloguer supplied, and may open in one element and close in another.
    if name.count("[") != name.count("]") or (name.startswith("[") and name.find("]") == len(name) - 1):
        name = without_end_mark(squeeze(name.replace("[", "").replace("]", "")))
    name, date = publisher_and_date(name, hints) if name != text else (name, "")
    return "" if names_no_publisher(name) else name, dated[1] if dated else date


def names_no_publisher(text: str) -> bool:
    return bool(_UNKNOWN.fullmatch(text))


def _is_imprint_place(text: str, is_dated: bool, hints: Iterable[str]) -> bool:
    """ISBD puts a space before its colon, which "Star Trek: Pocket Books" lacks."""
    if is_place(text) or _QUALIFIED_PLACE.search(text.strip()) or _UNKNOWN.fullmatch(text.strip()):
        return True
    words = folded_words(text)
    return (is_dated or text.endswith(" ")) and 0 < len(words) < 6 and set(words).isdisjoint(hints)


def page_count(extent: str) -> str | None:
    """The pages of the longest sequence in "xii, 254, [2] p. ; 19 cm". Volumes, discs and sizes are none."""
    if plain := _PLAIN_PAGES.fullmatch(extent):
        return plain[1]
    extent = western(extent[:200])
    return stated_pages(extent) or _largest(re.findall(_NUMBER, _NO_PAGES.sub(";", extent))[:1])


def stated_pages(extent: str) -> str | None:
    """Only a number that is said to be pages, for a field that may also give a file's size or type."""
    counted = " ; ".join(found[2] or found[1] for found in _PAGES.finditer(extent[:_LONGEST]))
    return _largest(re.findall(_NUMBER, counted))


def _largest(numbers: list[str]) -> str | None:
    return str(max((int(re.sub(r"\D", "", number)) for number in numbers), default=0) or "") or None
