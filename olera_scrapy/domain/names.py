"""What people's names are made of, and how much a text looks like one. All the words here are folded."""

import re
from functools import lru_cache

from olera_scrapy.domain.text import WORD, fold


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


SUFFIXES = word_set("jr sr ii iii iv inc ltd llc co corp gmbh")
DEGREES = word_set("phd md dds mba msc mph msw lcsw rn cpa esq jd edd psyd cissp cism mcse ccie ccna pmp obe")
PARTICLES = word_set("van von de der den del della di da dos du la le ten ter al el bin ibn st mac mc zu")
ORGANISATION = word_set(
    """academy agency associates association board bureau center centre college commission committee
    company corp
    corporation council department dept division editors foundation group guild inc institute institution
    laboratory library llc ltd ministry museum office organization organisation press publications publishing
    service services society staff team university gmbh verlag institut gesellschaft universitat"""
)
VAGUE = word_set("anonymous anon unknown various")
"""Said in place of a name: kept, but no evidence of who wrote a book."""
NOBODY = word_set(
    """notavailable na none null nil noauthor noauthorlisted notapplicable notstated notspecified notknown
    unavailable authorunknown unknownauthor noinformation tbd tba others etal more
    foreword forward etc notavailablena dr prof unbekannt inconnu ditto idem ibid"""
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
ANY_GIVEN = GIVEN | word_set(
    """abraham adolf adolfo agatha agnes agustin ahmad ahmed akira alain alberto aldous alejandro aleksandr
    alessandro alexandre alexei alfonso alfredo ali alicia alvaro amelia amit anatole anders andrei andres andrzej
    angel anita anton antoine arne arturo astrid august augusto beatrice beatriz benito bernardo bernhard bjorn
    boris bram bruno camilo carla carlo carmen cecilia cesar christoph clara claudia claudio concepcion cristina
    debbie deepak dieter diego dirk dmitri dmitry dolores dominique eduardo edwin eleanor emil emile emilia emilio
    enrico enrique ernesto esteban esther eugenio federico felipe felix fiona francoise frederic fyodor gabriela
    gerard gerhard gilbert giorgio gloria gonzalo gottfried gottlieb guido guillaume guillermo gunter gunther
    gustav gustave gustavo hannah hector heinz helena helmut henrik herb herman hermann hiroshi honore horst hugo
    ignacio igor ines ingrid irene iris italo jaime jakob janusz jens jesus joachim joao joaquim joaquin johan
    johannes josef josep juana jules julio lars leon leopoldo lev lorenzo lucia ludwig luigi luisa luiz manfred
    marcel marcelo marcos marguerite mariano marta martina mateo mercedes mikhail milan mohamed mohammed monica
    muhammad natalia niels nikolai nils octavio olga otto pauline paulo pavel pilar piotr rafael rainer raj rajesh
    rajiv ramon raul ravi rene ricardo rodrigo rolf rosa rosalia rudolf salvador sanjay santiago sebastian sergei
    sergio silvia sofia sophie stefano sunil susana suzanne sven sylvia teresa theodor tomas ulrich umberto uwe
    vicente vijay viktor vivek xavier yuri yves"""
)
"""For taking credits apart. The fitted models were trained with `GIVEN`."""
ALSO_SURNAMES = word_set(
    """adam alexander ali allan arthur barry benjamin bernard bruce charles craig dale daniel david dennis dick
    douglas francis frank george gilbert glenn gordon graham gregory henry howard hugo jack james jay joseph joyce
    keith lawrence leon leonard leslie lynn martin neil norman oliver patrick paul ray raymond richard roy scott
    simon stanley stuart terry thomas todd vincent walter warren wayne"""
)
_FAMILY_NAMES = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾蔡潘余鲁魯钱錢沈莫佐鈴田伊渡村山中加吉松井斎김이박최정"
)
_SMALL_PARTS = PARTICLES | SUFFIXES | {"y", "do", "ed", "eds"}
FUNCTION_WORDS = word_set(
    """the a an of in on to for with from at how what why is are my your you our it not no all
    das die ein eine im und des les un une pour dans sur au aux los las una en para con il lo gli dei
    het een os um uma и в на"""
)
_BETWEEN_PEOPLE = re.compile(r"[;&/、，|]| (?:and|und|et|with|y|e|en|и) ")
_ASIDE = re.compile(r"[(\[（【][^()\[\]（）【】]{0,40}[)\]）】]|,? et\.? al\b\.?|\d{4}-(?:\d{4})?")
_FAMILY_ENDING = re.compile(
    r"[А-ЯЁ][а-яё]{2,}(?:[оеё]ва?|ина?|енко|ович)|[A-Z]\w{2,}(?:[sc]ki|ová|escu|enko|ovi[cć]h?)"
)
_FILED = re.compile(r"(?:\w{2,3} )?([^\W\d])[\w'’-]+, ([^\W\d])(?!\w* \d)")
_TOKEN = re.compile(rf"{WORD.pattern}(?:['’-]{WORD.pattern})*")
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


@lru_cache(8192)
def person_likeness(text: str) -> float:
    """From 0 to 1. Two capitalised words make 0.5; a given name or an initial makes more."""
    if len(text) > 600:
        return 0.0
    names = [name for name in _BETWEEN_PEOPLE.split(_ASIDE.sub(" ", text)) if name.strip(" ,.")]
    return sum(map(_likeness, names)) / len(names) if names else 0.0


def _likeness(name: str) -> float:
    if _UNSPACED.search(name):
        letters = "".join(name.split())
        if 2 <= len(letters) <= 4:
            return 0.9 if letters[0] in _FAMILY_NAMES else 0.4
        return 0.8 if any(dot in name for dot in "·・．") and len(letters) < 20 else 0.1
    if any(mark in name for mark in ":?!#$%@=()"):
        return 0.0
    tokens = _TOKEN.findall(name)
    initials = [token for token in tokens if len(token) == 1 and token.isupper()]
    if tokens[:1] == ["A"] and name.lstrip().startswith("A "):
        return 0.0
    spelt = [token for token in tokens if len(token) > 1 and fold(token) not in _SMALL_PARTS]
    folded = [fold(token) for token in spelt]
    if not spelt or any(word in FUNCTION_WORDS or word.endswith(("'s", "’s")) for word in folded):
        return 0.0
    if len(spelt) > 4 * (name.count(",") + 1) or any(letter.isdigit() for letter in "".join(spelt[:2])):
        return 0.0
    if (
        any(word.split("-")[0] in GIVEN for word in folded)
        or initials
        or any(map(_FAMILY_ENDING.fullmatch, spelt))
    ):
        likeness = 1.0 if len(tokens) > 1 else 0.5
    else:
        likeness = 0.5 if len(spelt) == 2 or "," in name else 0.3
    return likeness * (0.5 if sum(token.islower() for token in spelt) * 2 >= len(spelt) else 1.0)


def is_filed(text: str) -> bool:
    """It begins as a catalogue files a person: "Austen, Jane"."""
    found = _FILED.match(text)
    return bool(found and found[1].isupper() and found[2].isupper())
