"""Words that help to tell where one person's name ends and the next begins. All are folded."""

__all__ = [
    "DEGREES",
    "GIVEN",
    "NOBODY",
    "ORGANISATION",
    "PARTICLES",
    "SINGLE",
    "SUFFIXES",
    "VAGUE",
    "word_set",
]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUFFIXES = word_set("jr sr ii iii iv inc ltd llc co corp gmbh")
DEGREES = word_set("phd md dds mba msc mph msw lcsw rn cpa esq jd edd psyd cissp cism mcse ccie ccna pmp obe")
PARTICLES = word_set("van von de der den del della di da dos du la le ten ter al el bin ibn st mac mc zu")
ORGANISATION = word_set(
    """academy agency associates association board bureau center centre college commission committee
    company corp
    corporation council department division editors foundation group guild inc institute institution
    laboratory library llc ltd ministry museum office organization organisation press publications publishing
    service services society staff team university gmbh verlag institut gesellschaft universitat"""
)
VAGUE = word_set("anonymous anon unknown various")
"""Said in place of a name: kept, but no evidence of who wrote a book."""
NOBODY = word_set(
    """notavailable na none null nil noauthor noauthorlisted notapplicable notstated notspecified notknown
    unavailable authorunknown unknownauthor noinformation tbd tba others etal more
    foreword forward unbekannt inconnu"""
)
"""Placeholders, without their spaces and punctuation."""
SINGLE = word_set(
    """aeschylus aesop apollodorus apuleius aristophanes aristotle boethius catullus cicero colette confucius
    epictetus epicurus erasmus euclid euripides herge herodotus hesiod hippocrates homer horace juvenal laozi
    livy lucretius moliere novalis ovid petrarch pindar plato plautus plotinus plutarch rumi saki sappho
    seneca sophocles stendhal suetonius tacitus thucydides vergil virgil voltaire xenophon anonymous unknown
    various"""
)
"""Writers who go by one name, so that "Homer, Robert Fagles" is two people."""
GIVEN = word_set(
    """aaron adam adrian alan albert alex alexander alfred alice alison allan amanda amy ana andre andrea
    andreas andrew andy angela ann anna anne anthony antonio arthur barbara barry ben benjamin bernard beth
    betty bill bob brad brenda brian bruce bryan carl carlos carol caroline carolyn catherine charles
    charlotte cheryl chris christian christina christine christopher chuck claire claude colin craig cynthia
    dale dan daniel dave david deborah denis dennis derek diana diane dick don donald donna dorothy doug
    douglas ed edgar edith edmund edward elaine elena elizabeth ellen emily emma eric erik ernest ernst eugene
    eva fernando francesco francis francisco francois frank franz fred frederick friedrich gabriel gary
    geoffrey georg george gerald giovanni giuseppe glenn gordon graham greg gregory guy hans harold harry
    heather heinrich helen henri henry herbert howard hugh ian isaac isabel ivan jack jacob jacques james jan
    jane janet jason javier jay jean jeff jeffrey jennifer jeremy jerry jessica jill jim joan joe joel johann
    john jon jonathan jorge jose joseph joshua joyce juan judith judy julia julian julie jurgen justin karen
    karl kate katherine kathleen kathryn kathy keith ken kenneth kevin kim klaus kurt larry laura laurence
    lawrence leo leonard leslie linda lisa louis louise lucy luis lynn manuel marc marco margaret maria marie
    marilyn mario marion mark martha martin mary matt matthew maurice melissa michael michel michelle miguel
    mike nancy nathan neil nicholas nick nicolas nigel nora norman oliver oscar pablo pamela paolo pat
    patricia patrick paul paula pedro pete peter phil philip philippe pierre rachel ralph randy ray raymond
    rebecca richard rick rob robert roberto robin roger ron ronald roy ruth sally sam samuel sandra sara sarah
    scott sean sharon simon stanley stefan stephanie stephen steve steven stuart sue susan ted terry theodore
    thomas tim timothy todd tom tony ursula victor victoria vincent virginia vladimir walter warren wayne
    wendy werner wilhelm will william wolfgang"""
)
