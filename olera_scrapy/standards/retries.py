"""Which answers are worth asking for again, and when (RFC 9110, 5.6.7, 10.2.3 and 15)."""

import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime

BUSY = (429, 503)
# These say nothing about the page that was asked for.
NO_ANSWER = (408, 429, 502, 503, 504, 522, 524)
# A status that a client does not know counts as 500, as does one above 599. 501 and 505 do not pass.
SERVER_ERRORS = frozenset(range(500, 1000)) - {501, 505, *NO_ANSWER}
LONGEST_PAUSE = 86_400


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from a number of them or a date. A site cannot close itself for more than a day."""
    header = headers.get("retry-after", "").strip()
    if (moment := http_date(header)) is not None:
        # The site's clock may differ from ours.
        seconds = moment - (http_date(headers.get("date", "")) or time.time())
    elif header.isascii() and header.replace(".", "", 1).isdigit():
        seconds = float(header)
    else:
        return None
    return min(max(seconds, 0), LONGEST_PAUSE)


def http_date(text: str) -> float | None:
    """The Unix time of a date in any of HTTP's three formats. One of them names no zone, and means UTC."""
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
