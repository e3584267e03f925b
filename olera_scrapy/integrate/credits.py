"""Fusing lists of people, person by person.

Sources mostly err by stopping early, so a vote on whole lists picks the first author alone.
Here a list that is merely shorter counts for little against a person whom it leaves out.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from olera_scrapy.domain.names import ORGANISATION
from olera_scrapy.integrate.persons import Name, close, parse_name, same_person

SHORTER_LIST = (0.15, 0.3)
"""The weight of the vote against a person that a list casts by ending early: after one name, and after more."""
_MOST_NAMES = 200


@dataclass(eq=False)
class _Person:
    name: Name
    spellings: Counter[str] = field(default_factory=Counter)
    places: list[int] = field(default_factory=list)
    sites: set[str] = field(default_factory=set)


def fuse_people(claims: list[tuple[str, list[str]]]) -> tuple[list[str], set[str]]:
    """The people whom the sites agree on, and the sites that name only such people."""
    meant = _meant(Counter(text for _, people in sorted(claims) for text in people))
    distinct = sorted(
        {(site, tuple(it for text in people for it in meant.get(text, [text]))) for site, people in claims}
    )
    known = _identify(distinct)
    lists: list[tuple[str, set[_Person]]] = []
    for site, people in distinct:
        found = {
            known[text]: (place, text) for place, text in reversed(list(enumerate(people))) if text in known
        }
        for person, (place, text) in found.items():
            person.spellings[text] += 1
            person.places.append(place)
            person.sites.add(site)
        if found:
            lists.append((site, set(found)))
    if not lists:
        return list(distinct[0][1]), {site for site, people in distinct if people == distinct[0][1]}

    accepted: list[_Person] = []
    candidates = {person for _, people in lists for person in people}
    for person in sorted(candidates, key=lambda person: (-len(person.sites), len(person.name), person.name)):
        if not accepted or (_is_upheld(person, accepted, lists) and not _is_garbled(person, accepted)):
            accepted.append(person)
    for person in reversed(accepted[1:]):
        strangers = [other.name for other in accepted if other.name[-1] != person.name[-1]]
        if _is_pieces_of(person.name, strangers):
            accepted.remove(person)
    accepted.sort(key=lambda person: (median(person.places), sum(person.places) / len(person.places)))
    backers = {site for site, people in lists if people <= set(accepted)} or accepted[0].sites
    return [_best_spelling(person) for person in accepted], backers


def _meant(counts: Counter[str]) -> dict[str, list[str]]:
    """For a name that was cut short or run together with others, the names that other sites give instead."""
    names = {text: parse_name(text) for text, _ in counts.most_common(_MOST_NAMES)}
    full = {text: name for text, name in names.items() if 1 < len(name) < 4 and len(name[-1]) > 2}
    meant = {}
    for text, name in names.items():
        rest, inside = "".join(name), []
        if len(name) == 1 and len(rest) > 3:
            whole = [other for other, it in full.items() if it[-1].startswith(rest)]
            if len({full[other][-1] for other in whole} | {rest}) == 2 and full[whole[0]][-1] != rest:
                meant[text] = whole[:1]
        for other, it in full.items() if len(name) > 2 else ():
            if it != name and it[0] in rest and it[-1] in rest:
                inside.append((rest.index(it[-1]), other))
                for word in (it[-1], it[0]):
                    rest = rest.replace(word, " " * len(word), 1)
        if len(inside) > 1:
            meant[text] = [other for _, other in sorted(inside)]
    return meant


def _identify(claims: list[tuple[str, tuple[str, ...]]]) -> dict[str, _Person]:
    """Groups spellings around the commonest full ones."""
    counts = Counter(text for _, people in claims for text in people if parse_name(text))
    persons: list[_Person] = []
    known = {}
    for text in sorted(counts, key=lambda text: (len(parse_name(text)) == 1, -counts[text], text)):
        name = parse_name(text)
        person = next((person for person in persons if _is_spelling_of(name, person.name)), None)
        if person is None:
            persons.append(person := _Person(name))
        known[text] = person
    return known


def _is_spelling_of(a: Name, b: Name) -> bool:
    """Relatives who write together may differ in their middle names alone."""
    has_middle_names = len(a) == len(b) == 3 and min(len(a[1]), len(b[1])) > 2
    return same_person(a, b) and not (has_middle_names and a[0] == b[0] and a[1][0] != b[1][0])


def _is_upheld(person: _Person, accepted: list[_Person], lists: list[tuple[str, set[_Person]]]) -> bool:
    length = median(len(people) for _, people in lists if person in people)
    # Publishers, conferences and places slip into credits. They need a majority.
    is_person = (
        len(person.name) > 1 and ORGANISATION.isdisjoint(person.name) and "".join(person.name).isalpha()
    )
    against: dict[str, float] = defaultdict(float)
    for site, people in lists:
        if site not in person.sites:
            ends_early = len(people) < length and (is_person or len(accepted[0].name) == 1)
            against[site] = max(against[site], SHORTER_LIST[len(people) > 1] if ends_early else 1.0)
    stands_alone = not any(person in people and not people.isdisjoint(accepted) for _, people in lists)
    return not stands_alone and len(person.sites) >= sum(sorted(against.values()))


def _is_garbled(person: _Person, accepted: list[_Person]) -> bool:
    """Whether the name is pieces of better-backed names, as when a credit was cut or ran together."""
    better = [other.name for other in accepted if len(other.sites) > len(person.sites)]
    telling = [word for word in person.name if len(word) > 1]
    has_surname_inside = len(telling) > 3 and any(name[-1] in telling[:-1] for name in better)
    return has_surname_inside or _is_pieces_of(person.name, better)


def _is_pieces_of(name: Name, others: list[Name]) -> bool:
    words = {word for other in others for word in other}
    return all(any(close(word, known) or known.startswith(word) for known in words) for word in name)


def _best_spelling(person: _Person) -> str:
    """The fullest of the well-backed spellings."""
    votes: Counter[Name] = Counter()
    for text, count in person.spellings.items():
        votes[parse_name(text)] += count
    full = [name for name in votes if len(name) > 1] or list(votes)
    most = max(votes[name] for name in full)
    surname = max(full, key=lambda name: (votes[name], name))[-1]
    backed = [name for name in full if 2 * votes[name] > most and (name[-1] == surname or most == 1)]
    best = max(backed, key=lambda name: (len(name) < 5, sum(map(len, name)), votes[name], name))
    return max(
        (text for text in person.spellings if parse_name(text) == best),
        key=lambda text: (
            not text.isupper() and not text.islower(),
            not text.isascii(),
            person.spellings[text],
            text,
        ),
    )
