"""Whether a new site is searched or browsed. A search form gives way only to an index that promises everything."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlsplit

from olera_scrapy.domain.text import as_list, words
from olera_scrapy.errors import LimitError
from olera_scrapy.forms import page_outcome, shown_total
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.sources.browse.addresses import Patterns, address, is_trap, shape, skeleton
from olera_scrapy.sources.browse.links import next_page, page_links, record_links
from olera_scrapy.sources.browse.reading import sight_of
from olera_scrapy.sources.browse.scout import Hub, Scout
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.search.finder import PROMISING
from olera_scrapy.sources.search.form_reader import FoundForm
from olera_scrapy.sources.search.source import SearchSource

FIRST_LOOK = 18
"""So many requests of a run may go to looking for lists, before the search has had its turn."""
LIKELY = 0.45
"""The promise of a link to a search or a catalogue."""
FORM_PAGES = 8
FORMS_TRIED = 2

NO_FORM = "The site has no search form."
FORBIDDEN = "robots.txt forbids the search."
NO_INDEX = "No index promises the whole stock."


@dataclass(frozen=True)
class WayChoice:
    browse: bool
    why: str


async def choose(entrance: Entrance, scout: Scout, search: SearchSource) -> WayChoice:
    await search.look_for_forms(FORM_PAGES, _is_likely)
    if not search.finder.found:
        await scout.look(FIRST_LOOK)
        if not scout.has_records:
            return WayChoice(False, NO_INDEX)
        await _look_for_forms_again(scout, search)
        if not search.finder.found:
            # What is left to try is a browser, and each of many pages that are alike.
            best = scout.best_list()
            is_enough = _has_whole_index(scout) or (best and scout.is_long(best))
            return WayChoice(True, NO_FORM) if is_enough else WayChoice(False, NO_INDEX)
    elif not (await scout.has_sign_of_index() or all(map(_is_static, search.finder.found.values()))):
        return WayChoice(False, NO_INDEX)
    return await _compare(entrance, scout, [*search.finder.found.values()])


def _is_static(found: FoundForm) -> bool:
    """A site of plain files can search only by a script, and links to all that it has."""
    return urlsplit(found.form.action).path.endswith((".html", ".htm"))


def _is_likely(url: str, promise: float) -> bool:
    """An address like /book-12 has the word for a catalogue, and is a record's."""
    return promise >= (PROMISING if any(map(str.isdigit, urlsplit(url).path)) else LIKELY)


async def _look_for_forms_again(scout: Scout, search: SearchSource) -> None:
    """On the pages that are at hand and, unless an index has all, on one page of each other kind."""
    at_hand = {*scout.own_pages, *(hub.lead.url for hub in scout.hubs)}
    records, shapes, is_whole = Patterns(scout.patterns), set(map(shape, at_hand)), _has_whole_index(scout)

    # At the top of a site, any page has an address like a record's.
    deep = {
        skeleton(pattern.replace("#", "1"))
        for pattern in scout.patterns
        if pattern.rstrip("/").count("/") > 1
    }
    search.finder.is_record = lambda url: skeleton(url) in deep

    def is_wanted(link: str, promise: float) -> bool:
        if (url := address(link)) is None or url in at_hand or promise >= PROMISING:
            return True
        if is_whole or url in records or scout.is_pager(url) or is_trap(url, scout.hubs[0].page.url):
            return False
        is_new = (form := shape(url)) not in shapes or form.rstrip("/").count("/") == 1
        shapes.add(form)
        return is_new

    await search.look_for_forms(FORM_PAGES + len(at_hand), is_wanted)


def _has_whole_index(scout: Scout) -> bool:
    best = scout.best_list()
    return bool(scout.sitemaps("sitemap") or (best and scout.is_whole(best)))


async def _compare(entrance: Entrance, scout: Scout, forms: Sequence[FoundForm]) -> WayChoice:
    plain = [found for found in forms if not found.live][:FORMS_TRIED]
    # To try such a form would use up its token, or leave a query in the session.
    if any(found.form.has_token for found in plain):
        return WayChoice(False, "The site has a search form.")
    refused = 0
    for found in plain:
        try:
            if await _lists_stock(entrance, found):
                return WayChoice(False, "The search lists the stock.")
        except (FetchError, LimitError) as error:
            refused += isinstance(error, Refused) and error.kind == "robots"
    await scout.look(FIRST_LOOK)
    if plain and refused == len(forms):
        return WayChoice(scout.has_records, FORBIDDEN if scout.has_records else NO_INDEX)
    cannot = "the search cannot list the stock" if plain else "the search needs a browser"
    if _has_whole_index(scout):
        return WayChoice(True, f"An index lists everything, and {cannot}.")
    best = scout.best_list()
    if not best:
        return WayChoice(False, NO_INDEX)
    is_long, is_selection = scout.is_long(best), scout.is_selection(best)
    is_shop_window = not is_long and (is_selection or not best.lead.parent)
    if is_shop_window or not ((is_long and not is_selection) or all(map(_is_static, forms))):
        return WayChoice(False, NO_INDEX)
    if not plain:
        return WayChoice(True, "The site lists its stock, and the search needs a browser.")
    if await _finds_more(entrance, scout, plain[0], best):
        return WayChoice(False, NO_INDEX)
    return WayChoice(True, "The lists show all that the search finds.")


async def _ask(entrance: Entrance, found: FoundForm, values: dict[str, str]) -> Reply | None:
    """None if the answer is the form's own page again, as where a script does the searching."""
    page = await entrance.context.channel.fetch(
        found.form.submission(values), found.page, depth=found.depth + 1
    )
    is_same = any(page.body == one.body for one in entrance.seen.values() if one.url == found.page)
    return None if is_same or page.status >= 400 or page.kind != "html" else page


async def _lists_stock(entrance: Entrance, found: FoundForm) -> bool:
    domain = entrance.context.domain
    if not (page := await _ask(entrance, found, {})) or page_outcome(page, domain) != "results":
        return False
    if shown_total(page, domain) or next_page(page, page_links(page), Patterns()):
        return True
    return len((await in_background(partial(sight_of, page, domain))).records) > 1


async def _finds_more(entrance: Entrance, scout: Scout, found: FoundForm, hub: Hub) -> bool:
    """Whether the search may reach records beyond a long list. It is asked for that list's commonest word."""
    links, name = scout.record_links(hub), entrance.context.domain.name_field
    names = [
        *(link.text for link in links),
        *(text for one in hub.listed.records for text in as_list(one.get(name))),
    ]
    long_words = [word for text in names for word in words(text) if len(word) > 3]
    box = next((one.name for one in found.form.dimensions if not one.choices and not one.bound), None)
    if not box or not long_words or not links:
        return True
    with suppress(FetchError, LimitError):
        if not (page := await _ask(entrance, found, {box: max(long_words, key=long_words.count)})):
            return False
        hits = {link.url for link in record_links(page, page_links(page), Patterns(scout.patterns))}
        if not hits:
            return bool((await in_background(partial(sight_of, page, entrance.context.domain))).records)
        return bool(scout.following(hub)) or len(hits - {link.url for link in hub.links} - {hub.page.url}) > 1
    return True
