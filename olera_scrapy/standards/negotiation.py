"""Content negotiation: one address that answers a browser with HTML and a program with JSON."""

import re
from urllib.parse import urlsplit

from olera_scrapy.page import Page

_API_PATH = re.compile(r"/(?:api|rest|odata|jsonapi)(?:/|$)", re.IGNORECASE)


def may_answer_json(page: Page) -> bool:
    """Whether it is worth asking again for JSON. Many a page that is no API says that it varies by Accept."""
    varies = "accept" in re.split(r"[\s,]+", page.headers.get("vary", "").lower())
    is_api = bool(_API_PATH.search(urlsplit(page.url).path)) or "allow" in page.headers
    return page.kind != "json" and (page.status == 406 or (varies and (is_api or page.kind == "xml")))
