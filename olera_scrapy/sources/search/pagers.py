"""The next page and the total of a long list's pages, most of which need not be parsed for them.

A page's frame is all that stands before its first record and after its last. Where three frames in a row differ
only in numbers that go up in even steps, the third leads on as the two before it did, and has their total.
"""

import re
from collections import OrderedDict
from dataclasses import dataclass

from olera_scrapy.domain import Domain
from olera_scrapy.forms import Submission, find_next_page, shown_total
from olera_scrapy.forms.submission import follow
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.planner import Query, Step

_NUMBER = re.compile(r"([1-9][0-9]{0,8})")
_LISTS_KEPT = 32


@dataclass(frozen=True)
class Pager:
    following: Submission | None
    total: int | None


@dataclass(frozen=True)
class _Counted:
    """A text, as its numbers and what stands between them."""

    texts: list[str]
    numbers: list[int]

    @classmethod
    def of(cls, text: str) -> "_Counted":
        parts = _NUMBER.split(text)
        return cls(parts[::2], list(map(int, parts[1::2])))

    def continued(self, before: "_Counted") -> "_Counted | None":
        if self.texts != before.texts:
            return None
        return _Counted(self.texts, [2 * b - a for a, b in zip(before.numbers, self.numbers, strict=True)])

    def __str__(self) -> str:
        return "".join(f"{text}{n}" for text, n in zip(self.texts, [*self.numbers, ""], strict=True))


@dataclass(frozen=True)
class _Read:
    number: int
    frame: _Counted
    link: _Counted
    total: int | None


class Pagers:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._lists: OrderedDict[Query, list[_Read]] = OrderedDict()
        """The last two pages of the lists that were read last."""

    def read(self, step: Step, page: Reply) -> Pager:
        earlier = self._lists.pop(step.query, [])
        # A first page has a frame of its own, and most lists are left there.
        frame = _Counted.of(f"{page.url}\0{page.frame}") if page.frame and step.number > 1 else None
        is_third = [one.number for one in earlier] == [step.number - 2, step.number - 1]
        pager = _foreseen(earlier[0], earlier[1], frame, page) if frame and is_third else None
        pager = pager or Pager(find_next_page(page), shown_total(page, self._domain))
        # Only a plain link follows from its address.
        if frame and (link := pager.following) and link == follow(link.url):
            read = _Read(step.number, frame, _Counted.of(link.url), pager.total)
            self._lists[step.query] = [*earlier[-1:], read]
            if len(self._lists) > _LISTS_KEPT:
                self._lists.popitem(last=False)
        return pager


def _foreseen(first: _Read, second: _Read, frame: _Counted, page: Reply) -> Pager | None:
    link = second.link.continued(first.link)
    if not link or first.total != second.total or frame != second.frame.continued(first.frame):
        return None
    steps = zip(link.texts, link.numbers, second.link.numbers, strict=False)
    counters = [re.split("[?&]", text)[-1][-12:] + str(new) for text, new, old in steps if new != old]
    # Otherwise the link may stand among the records, where the frame does not show whether it is still there.
    if counters and all(counter in page.frame for counter in counters):
        return Pager(follow(str(link)), second.total)
    return None
