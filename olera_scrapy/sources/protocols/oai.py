"""A repository's records by OAI-PMH: all of them once, and from then on what has changed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from hashlib import blake2b

from olera_scrapy.bibliographic.elements import text_at
from olera_scrapy.domain import Record
from olera_scrapy.domain.values import normalise
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Proof, Visit, unseen
from olera_scrapy.page import Page
from olera_scrapy.sources.chain import Progress
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.oai_pages import Header, OaiAnswer, request_url
from olera_scrapy.sources.protocols.reading import descriptions
from olera_scrapy.sources.protocols.source import ProtocolSource
from olera_scrapy.store.ledger import Entry, Result
from olera_scrapy.store.oai import NO_LISTING, OaiMemory
from olera_scrapy.store.repository import listing_key
from olera_scrapy.wrapper import RecordExtractor, parts_of
from olera_scrapy.wrapper.rulefile.paths import path_lines

_STAMP = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?", re.ASCII)
_MOST_RESTARTS = 2
_MOST_EMPTY_PAGES = 30


class OaiSource(ProtocolSource):
    """A list that is begun anew, after its token has expired, has one more # after its URL."""

    def __init__(
        self, entrance: Entrance, base: str, arguments: dict[str, str], extractor: RecordExtractor
    ) -> None:
        self._base, self._arguments, self._extractor = base, arguments, extractor
        self._verb = "GetRecord" if "identifier" in arguments else "ListRecords"
        url = request_url(base, self._verb, arguments)
        # Another rule must read the unchanged records too.
        rule = "\n".join([url, *path_lines("", parts_of(extractor)[1])])
        name = f"oai {blake2b(rule.encode(), digest_size=6).hexdigest()}"
        super().__init__(entrance, name, url, is_whole=arguments.keys() == {"metadataPrefix"})
        self._roll_call = request_url(base, "ListIdentifiers", arguments)
        self._memory = OaiMemory(self.context.job, name)
        is_open_ended = arguments.keys().isdisjoint({"until", "identifier"})
        self._last = self._memory.last_finished() if is_open_ended and not self.context.lookup else None
        self._restarts = 0
        self._beside_token: dict[str, str] = {}
        self._ways_to: dict[tuple[str, int], str | None] = {}
        self._empty_pages = Counter[str]()
        self._keys: dict[str, int] = {}
        """Of the page under way."""

    async def open(self) -> None:
        await super().open()
        if self._last:
            self.context.note(f"Only what has changed since {self._last.began} is asked for.")

    async def page(self, url: str, following: str | None) -> Visit:
        is_roll_call = url.startswith(self._roll_call)
        verb = "ListIdentifiers" if is_roll_call else self._verb
        if following:
            answer = await self._resume(verb, following.partition(" ")[2])
        else:
            answer = await (
                self._changes() if self._last and not is_roll_call else self._ask(verb, self._arguments)
            )
        if following and answer.error in ("badResumptionToken", "badArgument"):
            return self._begin_anew(url, answer)
        if answer.error != "noRecordsMatch" and (answer.error or not answer.has(verb)):
            raise FetchError(answer.fault if answer.error else f"{answer.page.url} holds no {verb}.")
        if not following and not is_roll_call and (stamp := _STAMP.match(answer.date)):
            self._memory.begin(stamp[0])
        # Some servers keep the place in the list themselves, and give the same token for every page.
        # Others end it with a position of 0.
        is_over = answer.token == "0" and 0 < (answer.total or 0) <= self.listed + len(answer.headers)
        step = (
            f"{self._fingerprint(url, following, answer)} {answer.token}"
            if answer.token and not is_over
            else None
        )
        holds = self._call_roll(answer) if is_roll_call else self._remember(answer)
        return Visit(answer.page, bool(step), step, holds=holds, total=answer.total)

    async def _ask(self, verb: str, arguments: dict[str, str] | None = None) -> OaiAnswer:
        return OaiAnswer((await self.fetch(request_url(self._base, verb, arguments)))[0])

    async def _resume(self, verb: str, token: str) -> OaiAnswer:
        """By the protocol a token stands alone, but some servers want the list's arguments beside it."""
        answer = await self._ask(verb, self._beside_token | {"resumptionToken": token})
        if self._beside_token or answer.error != "badArgument" or "metadataPrefix" not in answer.words:
            return answer
        self._beside_token = self._arguments
        return await self._resume(verb, token)

    async def _changes(self) -> OaiAnswer:
        """Every repository must take a day, and some take none of the forms that they declare."""
        assert self._last
        identity = await self._ask("Identify")
        if self.is_whole and text_at(identity.root, "Identify", "deletedRecord") == "no":
            self.queue([Entry(self._name, (), 1, self._roll_call)])
        since = max(self._last.began, self._arguments.get("from", ""))
        to_the_second = "T" in text_at(identity.root, "Identify", "granularity")
        for stamp in dict.fromkeys([since if to_the_second else since[:10], since[:10]]):
            if (
                answer := await self._ask(self._verb, self._arguments | {"from": stamp})
            ).error != "badArgument":
                return answer
        return await self._ask(self._verb, self._arguments)

    def _begin_anew(self, url: str, answer: OaiAnswer) -> Visit:
        if self._restarts == _MOST_RESTARTS:
            raise FetchError(
                f"{answer.fault} The list was begun anew {_MOST_RESTARTS} times. Tell the site's owner."
            )
        self._restarts += 1
        self.context.note("A resumption token has expired, so the list is read from its start again.")
        self.queue([Entry(self._name, (), 1, f"{url}#")])
        return Visit(answer.page, more=False, holds=0)

    def _fingerprint(self, url: str, following: str | None, answer: OaiAnswer) -> str:
        names = "\n".join(header.identifier for header in answer.headers)
        digest = blake2b(names.encode(), digest_size=8).hexdigest()
        self._empty_pages[url] = 0 if names else self._empty_pages[url] + 1
        if self._empty_pages[url] > _MOST_EMPTY_PAGES or (
            names.strip() and self._ways_to.setdefault((url, hash(digest)), following) != following
        ):
            raise Refused(
                "limit", f"The resumption tokens of {url} go round in a circle. Tell the site's owner."
            )
        return digest

    def _call_roll(self, answer: OaiAnswer) -> int:
        self._memory.meet(header.identifier for header in answer.headers if not header.is_deleted)
        return 0

    def _remember(self, answer: OaiAnswer) -> int:
        """Before the page is stored, so that no kill leaves a listing without its identifier."""
        page, context = answer.page, self.context
        live = [header for header in answer.headers if not header.is_deleted]
        records = self._extractor.extract(page) if live else []
        pairs = (
            list(zip(live, records, strict=True)) if len(live) == len(records) else self._one_by_one(answer)
        )
        self._keys = {
            header.identifier: listing_key(
                context.site, normalise(record, context.domain, page.url, page.charset), context.domain
            )
            for header, record in pairs
        }
        deleted = {header.identifier: NO_LISTING for header in answer.headers if header.is_deleted}
        self._memory.keep(deleted | self._keys)
        self._memory.meet(header.identifier for header in live if header.identifier not in self._keys)
        return self.held(page.url, descriptions(page), len(live))

    def _one_by_one(self, answer: OaiAnswer) -> list[tuple[Header, Record]]:
        from lxml import etree

        pairs = []
        for header in answer.headers:
            root = etree.Element(answer.root.tag, nsmap=answer.root.nsmap)
            etree.SubElement(root, next(header.record.iterancestors()).tag).append(deepcopy(header.record))
            alone = Page(etree.tostring(root, xml_declaration=True), answer.page.url)
            pairs += [
                (header, record) for record in self._extractor.extract(alone)[:1] if not header.is_deleted
            ]
        return pairs

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        super().observe(entry, result, records)
        if not records or not self.owns(entry):
            return
        keys, self._keys = self._keys, {}
        # The user's spider has changed the items, and so their keys.
        if len(keys) == len(result.listings) and set(keys.values()) != set(result.listings):
            self._memory.keep(dict(zip(keys, result.listings, strict=True)))

    def known_queries(self) -> Iterator[Entry]:
        """The protocol says outright what is deleted, and that there is nothing, so no control is needed."""
        return iter(())

    def coverage(self) -> float | None:
        records = None if self._last else self._progress(of_roll_call=False)
        return min(1.0, records.listed / records.total) if records and records.total else None

    def _progress(self, *, of_roll_call: bool) -> Progress | None:
        urls = (url for url in self._lists if url.startswith(self._roll_call) == of_roll_call)
        return self._lists.get(max(urls, key=len, default=""))

    def proof(self) -> Proof:
        """A total may be an estimate, and so keeps no later pass from asking only for changes."""
        context, last = self.context, self._last
        records, roll = self._progress(of_roll_call=False), self._progress(of_roll_call=True)
        assert records
        if not records.ended or (roll and not roll.ended):
            return Proof(Reason.EXHAUSTED)
        met, total = self._memory.met(), (roll or records).total or 0
        if total > met:
            context.note(f"The repository counts {total - met:,} more than it has listed.")
        is_all = self.is_whole and total <= met and not context.ledger.failures()
        if is_all and met and (roll or not last):
            self._memory.drop_unmet()
        reason = (
            Reason.COMPLETE if is_all and (not last or last.reason == Reason.COMPLETE) else Reason.EXHAUSTED
        )
        if 2 * met >= total:
            self._memory.finish(reason)
        absent = unseen(context, None if is_all and not last else self._memory.abandoned())
        return Proof(reason, [listing.key for listing in absent], is_update=last is not None)
