"""What URLs say of where in a list a page stands."""

import re

from olera_scrapy.forms.steps import Place
from olera_scrapy.forms.words import mentions, says

_DIGITS = re.compile(r"(\d{1,9})")
_PAGE_STEP = re.compile(r"[/_-](?:(?:page|pg|seite|pagina)[/_:=-]?|p)(\d{1,6})\b")
_IN_PATH = "/"


def counters(place: Place) -> dict[str, int]:
    """The page numbers and offsets in a URL, by their names. A page with two lists has one for each."""
    path, parameters = place
    found = {
        name: int(value)
        for name, value in parameters
        if value.isdecimal() and len(value) < 10 and says("position", name) and not is_size_name(name)
    }
    step = _PAGE_STEP.search(path[-200:].lower())
    return {**found, _IN_PATH: int(step[1])} if step else found


def position(place: Place) -> int | None:
    return next(iter(counters(place).values()), None)


def turned(here: Place, there: Place) -> str | None:
    """The name of the counter that a link changes."""
    old = counters(here)
    changed = [name for name, value in counters(there).items() if value != old.get(name)]
    return min(changed, key=lambda name: (name not in old, not is_plain_counter(name)), default=None)


def is_plain_counter(name: str) -> bool:
    """False for "npage" or "newsPage", as a second list on the page would call its own."""
    return says("page_number", name) or "page" not in name.lower()


def _positions(here: Place, there: Place) -> tuple[int | None, int | None]:
    old, new = counters(here), counters(there)
    name = turned(here, there) or next(iter(new), "")
    if name in old or old.keys() & new.keys():
        return old.get(name), new.get(name)
    return position(here), new.get(name)


def skips_pages(here: Place, there: Place) -> bool:
    before, after = _positions(here, there)
    return after is not None and not _by_offset(there) and after > (1 if before is None else before) + 1


def leaves_the_count(here: Place, there: Place) -> bool:
    """Whether it drops this page's counter, or turns another list's instead."""
    old, name = counters(here), turned(here, there)
    return bool(old) and name not in old and (name is None or not is_plain_counter(name))


def rearranges(here: Place, there: Place) -> bool:
    """Whether it asks for another order or page size, and for no other page."""
    new = set(there[1]) - set(here[1])
    arranging = [(is_size_name(name) and len(value) < 6) or mentions("sort", name) for name, value in new]
    return bool(new) and all(arranging) and turned(here, there) is None


def is_size_name(name: str) -> bool:
    return mentions("page_size", name) and not says("page_number", name) and not mentions("from", name)


def is_successor(here: Place, there: Place) -> bool:
    """Whether the URLs differ just as those of one page and the next do."""
    before, after = _positions(here, there)
    if after is not None and (
        before is not None or there[0].startswith(here[0].rpartition(".")[0] or here[0])
    ):
        step = after - (1 if before is None else before)
        offset = step >= 4 and (step % 5 in (0, 4) or step % 4 in (0, 3))
        return step == 1 or (before is None and after == 1) or (offset and _by_offset(there))
    old, new = (_DIGITS.split(ascii(place)) for place in (here, there))
    changed = [(a, b) for a, b in zip(old, new, strict=False) if a != b]
    if len(old) != len(new) or len(changed) != 1 or not all(map(str.isdecimal, changed[0])):
        return False
    return int(changed[0][1]) == int(changed[0][0]) + 1 < 1000


def _by_offset(place: Place) -> bool:
    return any(says("position", name) and not says("page_number", name) for name, _ in place[1])


def moves_on(here: Place, there: Place) -> bool:
    """A last page may link to itself or round to the first."""
    before, after = _positions(here, there)
    if before is not None and after is not None and after <= before:
        cursors = [[item for item in place[1] if not item[1].isdecimal()] for place in (here, there)]
        counted = any(says("page_number", name) for name, _ in there[1]) or not there[1] or after <= 1
        return here != there and (
            not counted or (after == before and cursors[0] != cursors[1] and not _sorts(there))
        )
    return here != there and not (before is not None and there[0] == here[0] and set(there[1]) < set(here[1]))


def _sorts(place: Place) -> bool:
    return any(mentions("sort", name) for name, _ in place[1])
