"""Working a page a few times, and telling which of its requests brought the records that it showed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.data.example import learn_data
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words, words
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.background import in_background
from olera_scrapy.sources.api.answer import ApiAnswer, find_list, texts_in
from olera_scrapy.sources.api.endpoint import is_json
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.overheard.requests import (
    differences,
    only_asks,
    places_of_words,
    request_of,
    same_endpoint,
    secret_places,
)
from olera_scrapy.sources.overheard.stages import Stage
from olera_scrapy.sources.search.browser import Exchange, Turn
from olera_scrapy.wrapper import Example, PathExtractor, RecordExtractor, reads_data
from olera_scrapy.wrapper.paths.groups import PathGroup

MOST_WORDS = 6
EXAMPLES = 4
_FEWEST_RECORDS = 2
_MOST_JUDGED = 3
_MOST = 0.8
# The page may cut a name short, or add to it.
_START = 24


@dataclass(frozen=True)
class Showing:
    """A page of results, and the request that brought them. A page that came as HTML has none."""

    words: str
    number: int
    turn: Turn
    records: list[Record]
    exchange: Exchange | None = None
    place: str = ""
    """That of the list in the answer."""

    @property
    def request(self) -> ApiRequest:
        assert self.exchange
        return request_of(self.exchange)

    @property
    def answer(self) -> ApiAnswer:
        assert self.exchange
        return ApiAnswer(self.exchange.answer, self.place)


class Listener:
    """`reader` is the site's rule for JSON, if it has one."""

    def __init__(self, stage: Stage, domain: Domain, reader: RecordExtractor | None) -> None:
        self._stage, self._domain = stage, domain
        self._known = [reader] if reader else []
        """What reads the JSON, then what reads the page. One list is too little to learn the page's highlights."""
        self._showings: list[Showing] = []
        self._fetched: tuple[Exchange, ...] = ()
        """What the page asked when it was first worked."""

    async def listen(self) -> list[Showing]:
        """The blank query or the page as it loads, then words; and further pages of the first that has any."""
        blank = await self._show("", 1)
        if blank and not await self._follow(blank) and not self._stage.seeds:
            return []
        found = 0
        for word in self._words(blank)[:MOST_WORDS] if self._stage.seeds else ():
            if not (showing := await self._show(word, 1)):
                continue
            is_alike = blank and blank.exchange and showing.exchange and is_blank_form_of(blank, showing)
            if blank and is_alike and (blank.turn.more or not showing.turn.more):
                break
            is_paged = any(one.number > 1 for one in self._showings if one.words)
            if not is_paged and not await self._follow(showing):
                return []
            # The second shows whether anything else in the request depends on the words.
            found += 1
            if found > 1 and (is_paged or showing.turn.more or not (blank and blank.turn.more)):
                break
        return self._showings

    async def _follow(self, first: Showing) -> bool:
        """Turn pages until two in a row have come as JSON. False if the results do not."""
        last = first
        # The first page may be part of the HTML.
        for number in (2,) if first.exchange else (2, 3):
            if not last.turn.more or not (following := await self._show(first.words, number)):
                break
            if not (last := following).exchange:
                return False
        return bool(last.exchange) or not last.turn.heard

    def _words(self, blank: Showing | None) -> list[str]:
        names = _names(blank.records, self._domain) if blank else []
        common = Counter(word for name in names for word in dict.fromkeys(words(name)) if len(word) > 3)
        return list(dict.fromkeys([*(word for word, _ in common.most_common(3)), *self._stage.seeds]))

    async def _show(self, typed: str, number: int) -> Showing | None:
        turn = await self._stage.turn(typed, number)
        self._fetched = self._fetched or turn.heard
        if turn.page.status >= 400 or page_outcome(turn.page, self._domain) != "results":
            return None
        if showing := await in_background(partial(self._read, typed, number, turn)):
            self._showings.append(showing)
        return showing

    def _read(self, typed: str, number: int, turn: Turn) -> Showing | None:
        # A page that searches an index of its own may fetch that on the first key.
        earlier = () if turn.heard else self._fetched
        heard = [
            one for one in (*turn.loaded, *earlier, *turn.heard) if only_asks(one) and is_json(one.answer)
        ]
        for reader in self._known or self._readers(turn, heard, typed):
            showing = self._showing(Showing(typed, number, turn, []), reader, heard)
            if len(showing.records) >= (1 if self._known else _FEWEST_RECORDS):
                self._known = self._known or [reader]
                if showing.exchange and not reads_data(self._known[0]):
                    group = names_group(showing, self._domain)
                    self._known[:0] = [PathExtractor((group,))] if group else []
                return showing
        return None

    def _readers(self, turn: Turn, heard: list[Exchange], typed: str) -> Iterator[RecordExtractor]:
        """A page may show too little to tell what it lists, while its JSON says so."""
        answers = sorted((one.answer for one in heard), key=lambda page: -len(page.html))
        for page in (turn.page, *answers[:_MOST_JUDGED]):
            with suppress(LearnError, LimitError):
                yield discover([page], self._domain, queries=[typed] if typed else (), single=False)

    def _showing(self, bare: Showing, reader: RecordExtractor, heard: list[Exchange]) -> Showing:
        """Suggestions have the names too, but less of the rest. Of equals the latest counts."""
        page, domain = bare.turn.page, self._domain
        drawn = [] if reads_data(reader) else reader.extract(page)
        best = Showing(bare.words, bare.number, bare.turn, drawn), 0
        text = _plain(" ".join(map(str, page.tree.itertext()))) if reads_data(reader) else ""
        for exchange in heard:
            records = drawn or [
                {domain.name_field: name}
                for name in _names(reader.extract(exchange.answer) if text else [], domain)
                if _plain(name)[:_START] in text
            ]
            names = _names(records, domain)
            if (place := names and _list_of(exchange, names)) and (fit := _fit(exchange, records)) >= best[1]:
                best = Showing(bare.words, bare.number, bare.turn, records, exchange, place), fit
        return best[0]


def is_blank_form_of(blank: Showing, typed: Showing) -> bool:
    """Whether the words alone make the one request of the other, apart from its keys."""
    one, other = blank.request, typed.request
    places = places_of_words(other, typed.words, typed.place)
    if (
        not places
        or (blank.place, blank.number) != (typed.place, typed.number)
        or not same_endpoint(one, other)
    ):
        return False
    return not places[0].startswith("/path") and secret_places(other).union(places) >= {
        *differences(one, other)
    }


def names_group(showing: Showing, domain: Domain) -> PathGroup | None:
    """Where the JSON has the records that were shown, and their names."""
    name = domain.name_field
    examples = [Example({name: record[name]}) for record in showing.records if name in record][:EXAMPLES]
    for some in (examples, *([one] for one in examples)):
        with suppress(LearnError):
            return learn_data([showing.answer.page], some, domain, single=False).paths[0]
    return None


def _names(records: Sequence[Record], domain: Domain) -> list[str]:
    return [name for record in records if (name := " ".join(as_list(record.get(domain.name_field))))]


def _plain(text: str) -> str:
    return "".join(folded_words(text))


def _list_of(exchange: Exchange, names: list[str]) -> str | None:
    """JSON that only wraps HTML has the names inside its values, and not as values."""
    place = find_list(exchange.answer, names)
    return place if place and _holds(ApiAnswer(exchange.answer, place).items, names) else None


def _holds(items: Any, names: Sequence[str]) -> bool:
    starts = {_plain(text[:200])[:_START] for text in texts_in(items)}
    found = (
        any(plain[:end] in starts for end in range(min(len(plain), 4), _START + 1))
        or (len(plain) > 8 and any(start.startswith(plain) for start in starts))
        for plain in map(_plain, names)
    )
    return sum(found) >= _MOST * len(names)


def _fit(exchange: Exchange, records: Sequence[Record]) -> int:
    said = set(folded_words(" ".join(texts_in(exchange.answer.json))))
    shown = (text for record in records for value in record.values() for text in as_list(value))
    return sum(word in said for text in shown for word in folded_words(text))
