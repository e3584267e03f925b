"""What APIs commonly call their parameters. Names are compared by `plain`."""

import re
from collections.abc import Sequence


def plain(name: str) -> str:
    """`page[size]`, `page_size` and `pageSize` are one name, and so are `hydra:next` and `next`."""
    return re.sub(r"^(?:hydra:|@?odata\.|x-(?:wp-|pagination-)?)|[\W_]", "", name.lower())


def names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


PAGE = names("page pagenumber pagenum pageno pagenr pageindex currentpage paginationpage paged pg p")
OFFSET = names("offset pageoffset paginationstart skip start startindex startat startrow startrecord from")
CURSOR = names(
    "cursor pagecursor after pageafter next nextcursor startcursor pagetoken nextpagetoken nexttoken continuation "
    "continuationtoken continue paginationtoken skiptoken cursormark marker bookmark scrollid searchafter "
    "resumptiontoken"
)
LAST_ID = names("startingafter afterid sinceid lastid")
SIZE = names(
    "perpage pagesize limit pagelimit hitsperpage itemsperpage resultsperpage paginationpagesize paginationlimit "
    "size rows maxresults maxitems first take top pagelen length count num"
)
COUNTS_TOO = names("length count num")
"""In an answer, these may count what it holds."""
SEARCH = names("q query search searchterm searchtext searchquery keyword keywords term text s")
USUAL_SEARCHES = names("q search query _search keyword")
NO_FILTER = names(
    "format wt alt output f shape extra labels pretty indent sort sortby sortdesc order orderby ordering sortorder "
    "direction dir fields fl select include embed expand populate depth version apiversion v envelope meta "
    "nofacet nosuggest inlinecount"
)
"""These change how a list is shown, and not what it holds."""

_SECRET = re.compile(
    r"auth(?!or)|authori[sz]ation|secret|passw|csrf|xsrf|nonce|credential|jwt|bearer|session"
)
_SECRET_ENDING = re.compile(r"(?:token|signature|(?:api|access|app|client|search|subscription|ws)key)$")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+/=~-]{20,}")


def is_secret(steps: Sequence[str], value: str) -> bool:
    """Whether the parameter at these steps is a key or a token. Those of paging are not."""
    name = plain(steps[-1])
    if not value or steps[0] == "path" or name in CURSOR:
        return False
    if _SECRET.search(name) or _SECRET_ENDING.search(name) or name in ("sig", "sid", "appid", "clientid"):
        return True
    if name == "key":
        return len(steps) == 2 or bool(_RANDOM.fullmatch(value))
    is_own_header = steps[0] == "header" and name not in ("accept", "contenttype")
    return (is_own_header or name.endswith("key")) and bool(_RANDOM.fullmatch(value))
