"""robots.txt, by RFC 9309: where it is, what each answer to it means, and which of its rules are ours."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Protocol, Self

from protego import Protego

from olera_scrapy.page import Page, join_url
from olera_scrapy.site import origin_of, same_site
from olera_scrapy.standards.redirects import MAX_REDIRECTS, redirect_target

# The RFC asks for at least 500 KiB.
MAX_BYTES = 2 * 2**20
LIFETIME = 24 * 3600
UNREADABLE_LIFETIME = 60

_AGENT_LINE = re.compile(r"\s*user[- ]?agent(?:\s*:\s*|\s+)(\*(?![^\s#])|[\w-]*)", re.IGNORECASE | re.ASCII)
# With the misspellings that Protego forgives.
_RULE_LINE = re.compile(r"\s*(?:allow|di[as]+l+[ao]w)\b", re.IGNORECASE)
_DELAY_LINE = re.compile(r"\s*crawl[- ]delay\b", re.IGNORECASE)
_SITEMAP_LINE = re.compile(rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*site-?map[ \t]*:[ \t]*([^\s#]+)")
_PRODUCT = re.compile(r"(?<!\S)([\w-]+)(?=/|\s|$)")
_COMPATIBLE = re.compile(r"compatible; *([\w-]+)(?=[/;) ])")


class Parser(Protocol):
    """As Scrapy's ROBOTSTXT_PARSER."""

    def allowed(self, url: str, user_agent: str) -> bool: ...

    def crawl_delay(self, user_agent: str) -> float | None: ...


class Rules:
    """Protego matches the paths. It would take `User-agent: o` for us, so the groups are chosen here."""

    def __init__(self, body: bytes) -> None:
        self._lines = re.split(r"[\r\n]+", body.decode("utf-8-sig", "replace"))
        self._chosen: dict[frozenset[str], Protego] = {}

    def allowed(self, url: str, user_agent: str) -> bool:
        return self._for(user_agent).can_fetch(url, "*")

    def crawl_delay(self, user_agent: str) -> float | None:
        return self._for(user_agent).crawl_delay("*")

    def _for(self, user_agent: str) -> Protego:
        tokens = product_tokens(user_agent)
        if tokens not in self._chosen:
            lines = self._lines_for(tokens)
            if lines is None:
                lines = self._lines_for(frozenset("*")) or []
            self._chosen[tokens] = Protego.parse("\n".join(["User-agent: *", *lines]))
        return self._chosen[tokens]

    def _lines_for(self, tokens: frozenset[str]) -> list[str] | None:
        """Of all groups that name one of the tokens. None if there is no such group."""
        lines = []
        is_named = owns_rules = owns_delay = after_rule = after_delay = False
        for line in self._lines:
            if agent := _AGENT_LINE.match(line):
                is_ours = agent[1].lower() in tokens
                # Only a rule ends a group (2.2.4). But a delay is meant for the names right above it.
                owns_rules = is_ours or (owns_rules and not after_rule)
                owns_delay = is_ours or (owns_delay and not after_rule and not after_delay)
                is_named, after_rule, after_delay = is_named or is_ours, False, False
            elif _RULE_LINE.match(line):
                after_rule = True
                lines += [line] * owns_rules
            elif _DELAY_LINE.match(line):
                after_delay = True
                lines += [line] * owns_delay
        return lines if is_named else None


@lru_cache(maxsize=64)
def product_tokens(user_agent: str) -> frozenset[str]:
    """The names by which a robots.txt can address this User-Agent. Its contact address holds none."""
    products = _PRODUCT.findall(re.sub(r"\([^()]*\)", " ", user_agent))
    return frozenset(name.lower() for name in (*products, *_COMPATIBLE.findall(user_agent)))


def robots_url(url: str) -> str:
    """Each scheme, host and port has its own."""
    return f"{origin_of(url)}/robots.txt"


@dataclass(frozen=True)
class Robots:
    """What came of asking for a robots.txt."""

    rules: Parser | None
    problem: str = ""
    """Why there are no rules, as a sentence. Everything is forbidden then."""
    expires: float = field(default_factory=lambda: time.time() + LIFETIME)
    sitemaps: tuple[str, ...] = ()

    @classmethod
    def unreadable(cls, url: str, why: str) -> Self:
        problem = f"{url} {why}, and a robots.txt that cannot be read forbids everything."
        return cls(None, problem, time.time() + UNREADABLE_LIFETIME)

    @property
    def is_stale(self) -> bool:
        return time.time() >= self.expires

    def allows(self, url: str, user_agent: str) -> bool:
        return self.rules is not None and self.rules.allowed(url, user_agent)

    def delay(self, user_agent: str) -> float:
        return (self.rules and self.rules.crawl_delay(user_agent)) or 0

    def after(self, earlier: Self | None) -> Self:
        """Rules that were once read hold while the file cannot be read again (2.4)."""
        return (
            replace(earlier, expires=self.expires) if earlier and earlier.rules and not self.rules else self
        )


def read_answer(url: str, answer: Page, hops: int, parse: Callable[[bytes], Parser] = Rules) -> Robots | str:
    """What `answer` says about the robots.txt at `url`, after so many redirects; or where to ask next."""
    if target := redirect_target(answer):
        # Following it would let a site aim our requests at any host, such as one of the user's own network.
        if not same_site(url, target):
            return Robots.unreadable(url, f"redirects off the site, to {target}")
        if hops >= MAX_REDIRECTS:
            return Robots.unreadable(url, f"redirects more than {MAX_REDIRECTS} times")
        return target
    if 200 <= answer.status < 300:
        body = _whole_lines(answer.body)
        named = (join_url(url, one.decode("utf-8", "replace")) for one in _SITEMAP_LINE.findall(body))
        return Robots(parse(body), sitemaps=tuple(filter(None, named)))
    if 400 <= answer.status < 500 and answer.status != 429:
        return Robots(parse(b""))
    return Robots.unreadable(url, f"answers with status {answer.status}")


def _whole_lines(body: bytes) -> bytes:
    """Half of an Allow line would allow more than the whole."""
    if len(body) <= MAX_BYTES:
        return body
    return body[: max(body.rfind(b"\n", 0, MAX_BYTES), body.rfind(b"\r", 0, MAX_BYTES), 0)]
