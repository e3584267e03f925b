"""The request that pressing a link or a button makes, where that can be told without running scripts."""

import re
from collections.abc import Mapping
from functools import cached_property
from urllib.parse import parse_qsl, urlsplit

from lxml.html import HtmlElement

from olera_scrapy.forms.controls import MAX_CONTROLS, read_controls
from olera_scrapy.forms.evidence import is_page_wide
from olera_scrapy.forms.links import is_harmful_link
from olera_scrapy.forms.ownership import Owned, owned_controls
from olera_scrapy.forms.postback import postback_fields
from olera_scrapy.forms.submission import Submission, follow, page_charset, read_target, submit
from olera_scrapy.forms.words import mentions
from olera_scrapy.page import Page, join_url

_URL_ATTRIBUTES = (
    "data-href",
    "data-url",
    "data-next",
    "data-next-url",
    "data-next-page-url",
    "hx-get",
    "data-hx-get",
)
_GOES_TO = re.compile(
    r"""location(?:\.href)?\s{0,9}(?:=|\.assign\(|\.replace\()\s{0,9}["']([^"']++)["']\s*+(?!\+)"""
)
_SETS = re.compile(
    r"""(?:\.(\w{1,60})|["']([\w$:-]{1,80})["'][\])])\.value\s{0,9}=\s{0,9}(?:["']([^"']{0,200})["']|(\d{1,9}))\s{0,9}[;,]"""
)

Place = tuple[str, tuple[tuple[str, str], ...]]


def place_of(url: str) -> Place:
    """A URL's path and parameters, for telling whether two URLs are the same page."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url, ()
    return parts.path.partition(";")[0].rstrip("/"), tuple(sorted(parse_qsl(parts.query)))


class Stepper:
    def __init__(self, page: Page):
        self.page = page
        self.here = place_of(page.url)

    @cached_property
    def _forms(self) -> list[Owned]:
        return owned_controls(self.page)

    @cached_property
    def _charset(self) -> str:
        return page_charset(self.page)

    def url_of(self, element: HtmlElement) -> str | None:
        """Where it leads by GET, if anywhere."""
        written = [element.get("href", "").strip()]
        if not written[0] or written[0].lower().startswith(("#", "javascript:")):
            script = _GOES_TO.search(f"{written[0]} {element.get('onclick', '')}")
            written = [script[1]] if script else [element.get(name, "") for name in _URL_ATTRIBUTES]
        for link in written:
            if (
                link
                and not link.startswith("#")
                and (element.get("href") == link or re.search("[/?.]", link))
            ):
                url = join_url(self.page.base_url, link) or ""
                if url.lower().startswith(("http://", "https://")) or (
                    url and not self.page.url and ":" not in url
                ):
                    return url
        return None

    def press(self, element: HtmlElement) -> Submission | None:
        if url := self.url_of(element):
            return None if is_harmful_link(url) else self.follow(url)
        script = f"{element.get('href', '')} {element.get('onclick', '')}"
        if element.tag in ("input", "button"):
            owner = self.owner_of(element)
            if owner and read_controls([element])[0].submits:
                return self.send(owner, pressed=element)
        fields = postback_fields(script)
        if fields is None and "submit()" in script:
            fields = {
                dotted or named: text or number for dotted, named, text, number in _SETS.findall(script)
            }
        if not fields:
            return None
        wanted = {"__VIEWSTATE", "__EVENTTARGET"} if "__EVENTTARGET" in fields else set(fields)
        owners = (form for form in self._forms if any(item.get("name") in wanted for item in form.controls))
        owner = next(owners, None)
        return self.send(owner, extra=fields) if owner else None

    def follow(self, url: str) -> Submission:
        return follow(url, "utf-8" if url.isascii() and "%" not in url else self._charset)

    def owner_of(self, control: HtmlElement) -> Owned | None:
        return next((form for form in self._forms if control in form.controls), None)

    def send(
        self, form: Owned, pressed: HtmlElement | None = None, extra: Mapping[str, str] | None = None
    ) -> Submission | None:
        """The form as the page shows it, unless it is one whose "Next" leads on to a sign-up or an order."""
        if len(form.controls) > MAX_CONTROLS:
            return None
        controls = read_controls(form.controls)
        personal = any(
            item.kind in ("password", "email", "tel", "textarea", "file")
            or (item.is_box and mentions("personal", item.name))
            for item in controls
        )
        position = None if pressed is None else form.controls.index(pressed)
        request = submit(read_target(form.element, self.page, self._charset), controls, None, position, extra)
        path = place_of(request.url)[0]
        commits = path != self.here[0] and mentions("commits", path) and not mentions("search", path)
        if (personal and not is_page_wide(controls)) or commits or request.url.startswith("javascript:"):
            return None
        return None if is_harmful_link(path) else request
