"""Who is told what: HTTP authentication (RFC 9110, 11), a form's Origin (Fetch, 3.2) and certificates."""

import re
from collections.abc import Sequence
from itertools import pairwise

from w3lib.http import basic_auth_header

from olera_scrapy.page import Page
from olera_scrapy.site import origin_of

UNTRUSTED = "its certificate is not trusted: it is self-signed, expired or made out to another name"
CERTIFICATE_ADVICE = (
    "If you trust its issuer, name the issuer's certificate in the environment's SSL_CERT_FILE. "
    "OLERA_VERIFY_CERTIFICATES=0 turns the check off."
)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_SCHEME = re.compile(r"\s*([\w-]+)(?:\s*$|\s+[^=\s])")


def challenges(page: Page) -> list[str]:
    """The authentication schemes that a 401 offers, in lower case."""
    header = page.headers.get("www-authenticate", "") if page.status == 401 else ""
    return [found[1].lower() for found in map(_SCHEME.match, _QUOTED.sub("_", header).split(",")) if found]


def basic_credentials(user: str, password: str) -> bytes:
    """In UTF-8, as browsers send them."""
    return basic_auth_header(user, password, "utf-8")


def loses_encryption(route: Sequence[str]) -> bool:
    """Whether a way through these addresses ends on http after it was on https."""
    is_secure = [url[:6].lower() == "https:" for url in route]
    return any(is_secure) and not is_secure[-1]


def origin_header(page: str, route: Sequence[str]) -> str:
    """The Origin of a POST from `page`. `route` is the form's action and the redirects so far."""
    own, hops = origin_of(page), map(origin_of, route)
    is_tainted = any(here not in (own, there) for here, there in pairwise(hops))
    return "null" if not own or is_tainted or loses_encryption([page, route[-1]]) else own


def is_untrusted(error: BaseException | None) -> bool:
    """Whether a connection failed for its certificate. The libraries wrap that cause in their own errors."""
    return bool(re.search("certificate verify failed|VerificationError|CertificateError", repr(error)))
