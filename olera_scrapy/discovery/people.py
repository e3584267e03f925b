"""How much a text looks like the names of people."""

import re
from functools import lru_cache

from olera_scrapy.domain.names import GIVEN, PARTICLES, SUFFIXES
from olera_scrapy.domain.text import fold

_FAMILY_NAMES = frozenset(
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾蔡潘余鲁魯钱錢沈莫佐鈴田伊渡村山中加吉松井斎김이박최정"
)
_SMALL_PARTS = PARTICLES | SUFFIXES | {"y", "do", "ed", "eds"}
FUNCTION_WORDS = frozenset(
    """the a an of in on to for with from at how what why is are my your you our it not no all
    das die ein eine im und des les un une pour dans sur au aux los las una en para con il lo gli dei
    het een os um uma и в на""".split()
)
_BETWEEN_PEOPLE = re.compile(r"[;&/、，|]| (?:and|und|et|with|y|e|en|и) ")
_ASIDE = re.compile(r"[(\[（【][^()\[\]（）【】]{0,40}[)\]）】]|,? et\.? al\b\.?|\d{4}-(?:\d{4})?")
_FAMILY_ENDING = re.compile(
    r"[А-ЯЁ][а-яё]{2,}(?:[оеё]ва?|ина?|енко|ович)|[A-Z]\w{2,}(?:[sc]ki|ová|escu|enko|ovi[cć]h?)"
)
_TOKEN = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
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
