"""Towns and countries that stand beside the names of companies and sellers. All the words here are folded."""

import re
from functools import lru_cache

from olera_scrapy.domain.labels import is_usual_label
from olera_scrapy.domain.text import folded_words

_PLACES = frozenset(
    name.replace("_", " ")
    for name in """
    amsterdam ankara antwerpen athens atlanta augsburg australia baden_baden baltimore bangkok barcelona basel
    beijing berkeley berlin bern bielefeld birmingham bogota bologna bonn boston braunschweig bremen bristol
    bruxelles brussels bucuresti budapest buenos_aires cairo cambridge canada chicago chichester cologne
    copenhagen darmstadt delhi denver deutschland dordrecht dortmund dresden dublin dusseldorf edinburgh
    england englewood_cliffs essen firenze france frankfurt frankfurt_a_m frankfurt_am_main freiburg
    garden_city geneve germany glasgow gottingen graz gutersloh hamburg hannover harlow harmondsworth
    heidelberg helsinki hoboken hong_kong india indianapolis innsbruck ireland istanbul italy jakarta
    kobenhavn koln krakow kyiv leeds leiden leipzig lisboa london los_angeles lyon madrid mainz manchester
    mannheim melbourne mexico milano minneapolis montreal moscow moskva mumbai munchen munich munster napoli
    new_delhi new_haven new_york new_york_ny nurnberg oslo ottawa oxford paderborn paris philadelphia porto
    portland praha princeton ravensburg regensburg reinbek reinbek_bei_hamburg rio_de_janeiro roma salzburg
    san_diego san_francisco santiago sao_paulo seattle sebastopol seoul shanghai singapore spain stockholm
    stuttgart sydney taipei tokyo torino toronto tubingen u_s_a uk united_kingdom united_states
    upper_saddle_river usa utrecht vancouver vienna warszawa washington weinheim wien wiesbaden wurzburg
    zurich москва м санкт_петербург спб 北京 上海 東京 台北 臺北
    """.split()
)
_FIRST = re.compile(r"[^,;:(\[]*")
_IMPRINT = re.compile(
    r"(?P<place>[^\W\d][^:\d/|]{0,40}?)(?P<gap>\s)?:\s(?P<year>[^:/|]{2,80}, ?[\[c©]?\d{4}\b)?"
)
_LAST_CLAUSE = re.compile(r"\s[-–—/|]\s|[:;]\s|(?<=\w{3})\.\s")


@lru_cache(4096)
def is_place(text: str) -> bool:
    """ "London", "München [u.a.]", "Boston, MA", but not "Oxford University Press"."""
    first = _FIRST.match(text.lstrip("["))
    return first is not None and " ".join(folded_words(first[0][:40])) in _PLACES


def is_in_imprint_place(text: str, at: int) -> bool:
    """Whether a word of the "London" in "London : Murray, 1816" starts there. It looks like a label, and is none."""
    found = _IMPRINT.match(text, at)
    if not found:
        return False
    place = _LAST_CLAUSE.split(text[max(0, at - 40) : at] + found["place"])[-1]
    if len(place) < len(found["place"]):
        return False
    return is_place(place) or bool(found["gap"] and found["year"] and not is_usual_label(place))
