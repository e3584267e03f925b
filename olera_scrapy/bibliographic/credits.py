"""Who did what, and names as they are spoken instead of filed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from olera_scrapy.bibliographic.description import LONGEST, bare
from olera_scrapy.domain.filed_names import is_filed_person, is_organisation
from olera_scrapy.domain.names import GIVEN, SUFFIXES
from olera_scrapy.domain.text import fold, folded_words

AUTHOR, OTHER = "author", "contributor"
# The relator codes of MARC 21 and UNIMARC, and how the relator terms of several languages begin.
_ROLES = {
    OTHER: ("", r"(?:author|writer|auteur|verfasser\w*) (?:of|in|de|du(?! texte$)|eine[sr])\b"),
    AUTHOR: (
        "aut cre 070",
        r"(?:joint |main |co-?)?(?:author|auth?\b|auteur|autrice|autor|verf(?:\b|asser)|creator|writer|forfatt"
        r"|kirjoittaja|tekija|szerzo|автор|著)",
    ),
    "editor": (
        "edt edc 340",
        r"(?:joint |series |general )?(?:edit(?:ed|or|eur|ad|e\b)|eds?\b|hrsg|herausg|hg\b|red\b|redakt)",
    ),
    "translator": ("trl 730", r"transl|trans\b|tr\b|trad(?:\b|u|ott)|ubers|overs[ae]|vertal|перев"),
    "illustrator": ("ill 440", r"ill?ustr|ill(?:us)?\b"),
    "narrator": ("nrt 550", r"narrat|reader\b|read by|sprecher|erzahler"),
    "director": ("drt fmd 300", r"(?:film )?director|regie\b|regisseur|realisat"),
    "actor": ("act 005", r"actor|actress|acteur|schauspiel"),
}
RELATORS = {role: codes[:3] for role, (codes, _) in _ROLES.items()} | {OTHER: "ctb"}
_BY_CODE = {code: role for role, (codes, _) in _ROLES.items() for code in codes.split()}
_BY_TERM = {role: re.compile(term) for role, (_, term) in _ROLES.items()}
_HELP = re.compile(
    r"\b(?:foreword|afterword|introd|preface|prolog|vorwort|nachwort|einleitung|notes\b|photo|pictures|drawings"
    r"|compil|select|read by|narrat|bearb|superv|advis)"
)
_LIFE = re.compile(
    r"[,(]? ?\(?\b(?:(?:[bd]|ca|fl)\. ?|born |died |active |approximately ){0,3}\d{2,4}(?:\.\.)?\??"
    r"(?: ?B\.C\.)?(?:-(?:ca\. |approximately )?[\d.?]{0,5}(?: ?B\.C\.)?|(?<=\d{4})|(?<=\d{4}\?))\)?"
)
_TITLES = ("sir", "dame", "lord", "lady", "saint", "dr", "prof", "mr", "mrs", "rev")
_AFTER_STOP = re.compile(r"(?<=[a-z]{2})\. (?=[a-z]{6})")
_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]*)[)\]]")


def role_of(relator: str) -> str:
    """By a code, its address or a term."""
    text = fold(relator[:200]).rpartition("/")[2].strip(" .,;()[]")
    return _BY_CODE.get(text) or next((role for role, term in _BY_TERM.items() if term.match(text)), OTHER)


def stated_role(family_name: str, statement: str) -> str:
    """What a statement of responsibility, as "Ann Lee ; translated by Bo Ek", says of a person with no relator."""
    name = " ".join(folded_words(family_name))
    for part in statement[:LONGEST].split(";"):
        before, found, after = f" {' '.join(folded_words(part))} ".partition(f" {name} ")
        if not found:
            continue
        # "Ed" is a given name too.
        roles = [role_of(word) for word in before.replace(" ed by ", " edited ").split() if word != "ed"]
        if after.split()[-1:] in (["editor"], ["editors"], ["eds"], ["hrsg"]):
            roles.append("editor")
        if "written" in before:
            roles.insert(0, AUTHOR)
        named = (
            role for role in roles if role in (AUTHOR, "editor", "translator", "illustrator", "narrator")
        )
        return next(named, OTHER if _HELP.search(before) else AUTHOR)
    return AUTHOR


def spoken(filed: str, suffixes: Iterable[str] = ()) -> str:
    """ "Martin Luther King Jr." for "King, Martin Luther, Jr.". Titles such as "Sir" are left out."""
    family, *rest = [part.strip() for part in bare(filed).split(",")]
    given = rest.pop(0) if rest and not _is_suffix(rest[0]) else ""
    if " " in given and _is_suffix(given.rpartition(" ")[2]):  # "King, Martin Luther Jr."
        given, _, suffix = given.rpartition(" ")
        rest.insert(0, suffix)
    if max(family + given, default="") > "\u2e7f":
        return f"{family} {given}".strip()  # Chinese, Japanese and Korean names begin with the family's.
    kept = [part for part in (*rest, *map(bare, suffixes)) if _is_suffix(part)]
    return " ".join(filter(None, (given, family, *kept)))


def credit(heading: str) -> tuple[str, list[str]]:
    """The name and the roles in a heading such as "Lee, Ann (Ann Mary), 1950- translator."."""
    heading = heading[:LONGEST]
    if ";" in heading or (is_organisation(heading) and not is_filed_person(heading)):
        return bare(heading), []
    roles = [role for aside in _BRACKETS.findall(heading) if (role := _known_role(aside))]
    heading = _AFTER_STOP.sub(",", _LIFE.sub(",", _BRACKETS.sub("", heading.replace("). ", "), "))))
    parts = [part for part in map(str.strip, heading.split(",")) if part.strip(".")]
    # "Ed" is a given name too.
    while len(parts) > 1 and (len(parts) > 2 or _is_no_name(parts[-1])) and (role := _known_role(parts[-1])):
        roles.append(role)
        parts.pop()
    parts = [*parts[:2], *(part for part in parts[2:] if fold(part).rstrip(".") not in _TITLES)]
    name = ", ".join(parts)
    is_filed = len([part for part in parts[1:] if not _is_suffix(part)]) == 1 and " & " not in name
    is_list = " and " in name or (len(parts) > 1 and _is_spoken(parts[0]) and " " in parts[1])
    return spoken(name) if is_filed and not is_list else bare(name), roles


def by_role(credits: Iterable[tuple[str, Sequence[str]]]) -> dict[str, list[str]]:
    """Whoever has helped with a book is also among its contributors, as in "Bo Ek (translator)"."""
    found = defaultdict(list)
    for name, roles in credits:
        for role in roles:
            if role != OTHER:
                found[role].append(name)
        if name and roles and {AUTHOR, "director", "actor"}.isdisjoint(roles):
            found[OTHER].append(name if roles[0] == OTHER else f"{name} ({roles[0]})")
    return found


def _known_role(text: str) -> str | None:
    role = role_of(text)
    return role if role != OTHER or _HELP.search(fold(text)) or fold(text).startswith(OTHER) else None


def _is_no_name(text: str) -> bool:
    return text.islower() or (len(text) > 7 and text[1:].islower())


def _is_spoken(name: str) -> bool:
    words = folded_words(name)
    return len(words) > 1 and (words[0] in GIVEN or name[1:2] == ".")


def _is_suffix(text: str) -> bool:
    return text.lower().rstrip(".") in SUFFIXES
