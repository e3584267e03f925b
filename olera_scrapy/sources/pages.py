"""The ways through a site's own pages: its search forms, or browsing."""

from collections.abc import AsyncIterator, Collection

from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.browse.finding import new_approach, saved_approach
from olera_scrapy.sources.browse.scout import Scout
from olera_scrapy.sources.choice import FORBIDDEN, NO_FORM, WayChoice, choose
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.standards.sitemaps import kind_of
from olera_scrapy.wrapper import Way

ASKED = "OLERA_SOURCE asks for it."


async def page_approaches(
    entrance: Entrance, kinds: Collection[str], search: SearchSource
) -> AsyncIterator[Approach]:
    context, scout = entrance.context, Scout(entrance)
    if "browse" in kinds and entrance.saved:
        if entrance.login.wanted:
            await search.look_for_forms(0)
        yield saved_approach(entrance)
    elif "browse" in kinds and (kind := kind_of(await entrance.start())):
        yield await new_approach(entrance, scout, f"The address is that of a {kind}.")
    elif "search" in kinds:
        if "browse" not in kinds:
            choice = WayChoice(False, ASKED if context.options.source else "The rule names it.")
        elif context.memory.forms():
            choice = WayChoice(False, "The site has been searched before.")
        elif entrance.rule and entrance.rule.forms:
            choice = WayChoice(False, "The rule describes the search form.")
        else:
            choice = await choose(entrance, scout, search)
        if choice.browse:
            yield await new_approach(entrance, scout, choice.why)
        yield Approach(search, Way("search", why="Browsing found nothing." if choice.browse else choice.why))
        counts = context.outcome.counts
        is_forbidden = counts["refused/robots"] and not counts["pages"]
        may_browse = "browse" in kinds or (is_forbidden and not context.options.source)
        if may_browse and not choice.browse and (await entrance.start()).kind == "html":
            why = (
                FORBIDDEN if is_forbidden else "The search finds nothing." if search.finder.found else NO_FORM
            )
            yield await new_approach(entrance, scout, why)
    elif "browse" in kinds:
        await search.look_for_forms(0)
        yield await new_approach(entrance, scout, ASKED)
