"""JSON APIs on 127.0.0.1. A style is a function from the API and a call to its answer."""

import json
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from tests.support.shop import Answer, Shop

SIZE = 10


def as_json(data, status=200, **headers):
    named = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    return Answer(json.dumps(data), status, {"Content-Type": "application/json", **named})


class Api(Shop):
    """The list is at /api/books. `others` has the data, or the style, of other paths."""

    def __init__(self, style, books=43, others=None):
        super().__init__(books)
        self.style, self.others = style, others or {}

    @property
    def start(self):
        return f"{self.url}api/books"

    @property
    def asked(self):
        return [f"{call.path}?{call.query}".rstrip("?") for call in self.calls if call.path != "/robots.txt"]

    def link(self, call, **fields):
        return f"{self.url}{call.path[1:]}?{urlencode(call.fields | fields)}"

    def cut(self, start, size=SIZE):
        return self.books[start : start + size]

    def answer(self, call):
        if call.path == "/robots.txt":
            return super().answer(call)
        found = self.others.get(call.path, self.style if call.path == "/api/books" else None)
        found = found(self, call) if callable(found) else found
        if found is None:
            return as_json({"detail": "Not found."}, 404)
        return found if isinstance(found, Answer) else as_json(found)


def number(call, name, default=0):
    return int(call.fields.get(name, default))


def next_link(api, call):
    page = number(call, "page", 1)
    more = page * SIZE < len(api.books)
    return {
        "count": len(api.books),
        "next": api.link(call, page=page + 1) if more else None,
        "previous": api.link(call, page=page - 1) if page > 1 else None,
        "results": api.cut((page - 1) * SIZE),
    }


def hal_behind_a_proxy(api, call):
    page = number(call, "page")
    links = {"self": {"href": "https://backend.invalid/books"}}
    if (page + 1) * SIZE < len(api.books):
        links["next"] = {"href": f"https://backend.invalid/books?page={page + 1}{{&sort}}"}
    return {"_embedded": {"books": api.cut(page * SIZE)}, "_links": links}


def link_header(api, call):
    page = number(call, "p", 1)
    links = [f'<{api.link(call, p=1)}>; rel="first"']
    links += [f"<?p={page + 1}>; rel=next"] if page * SIZE < len(api.books) else []
    return as_json(api.cut((page - 1) * SIZE), Link=", ".join(links))


def page_token(api, call):
    start = int(call.fields.get("pageToken", "t0")[1:])
    token = {"nextPageToken": f"t{start + SIZE}"} if start + SIZE < len(api.books) else {}
    return {"items": api.cut(start), **token}


def bare_cursor(api, call):
    start = number(call, "_next")
    return {
        "ok": True,
        "next": str(start + SIZE) if start + SIZE < len(api.books) else None,
        "rows": api.cut(start),
    }


def last_id(api, call):
    start = sum(book["id"] <= number(call, "starting_after", -1) for book in api.books)
    return {"object": "list", "has_more": start + SIZE < len(api.books), "data": api.cut(start)}


def skip_and_limit(api, call):
    skip, limit = number(call, "skip"), number(call, "limit", SIZE)
    return {"products": api.cut(skip, limit), "total": len(api.books), "skip": skip, "limit": limit}


def start_from_one(api, call):
    return {"totalResults": len(api.books), "books": api.cut(number(call, "start", 1) - 1)}


def pages_from_zero(api, call):
    return {"hits": api.cut(number(call, "page") * SIZE), "nbHits": len(api.books)}


def total_in_a_header(api, call):
    shown = api.cut((max(number(call, "page", 1), 1) - 1) * SIZE)
    return as_json(shown, X_WP_Total=len(api.books)) if shown else as_json({"code": "invalid_page"}, 400)


def content_range(api, call):
    if set(call.fields) - {"offset", "limit"}:
        return as_json({"message": "no such column"}, 400)
    start = number(call, "offset")
    return as_json(
        api.cut(start, min(number(call, "limit", SIZE), SIZE)), Content_Range=f"{start}-{start + 9}/*"
    )


def ends_in_404(api, call):
    return api.cut((number(call, "page", 1) - 1) * SIZE) or None


def repeats_the_last_page(api, call):
    return api.cut(min(number(call, "page", 1) - 1, len(api.books) // SIZE) * SIZE)


def one_array(api, call):
    return api.books


def only_a_limit(api, call):
    return api.cut(0, number(call, "limit", SIZE))


def clamped_size(api, call):
    """It counts its pages by the size that was asked, whatever it sends."""
    page, size = number(call, "page", 1), number(call, "per_page", 2)
    shown = api.cut((page - 1) * size, min(size, 15))
    return {"data": shown, "meta": {"current_page": page, "per_page": min(size, 15), "total": len(api.books)}}


def refused_size(api, call):
    if (size := number(call, "maxResults", 2)) > 40:
        return as_json({"error": {"message": "Values must be within the range: [0, 40]"}}, 400)
    start = number(call, "startIndex")
    return {"totalItems": len(api.books), "startIndex": start, "items": api.cut(start, size)}


def dollar_skip(api, call):
    """Any other parameter is a filter."""
    skip, limit = number(call, "$skip"), min(number(call, "$limit", 2), 25)
    shown = [] if set(call.fields) - {"$skip", "$limit"} else api.cut(skip, limit)
    return {"total": len(api.books), "limit": limit, "skip": skip, "data": shown}


def opaque_offset(api, call):
    start = int(call.fields.get("offset", "itr/0")[4:])
    return {"records": api.cut(start)} | ({"offset": f"itr/{start + SIZE}"} if start < 40 else {})


def after_the_last_id(api, call):
    start = number(call, "after")
    return {"books": api.cut(start), "last_id": min(start + SIZE, len(api.books))}


def in_german(api, call):
    page = number(call, "seite", 1)
    return {"buecher": api.cut((page - 1) * 14, 14), "seite": page, "seiten": 4}


def rare_counter(api, call):
    return {"list": api.cut((number(call, "pageNo", 1) - 1) * SIZE), "totalCount": str(len(api.books))}


def as_xml(books, around="{}", **attributes):
    def element(book):
        authors = "".join(f"<author>{escape(name)}</author>" for name in book["author"])
        return f'<book isbn="{book["isbn"]}"><title>{escape(book["title"])}</title>{authors}</book>'

    said = "".join(f' {name}="{value}"' for name, value in attributes.items())
    text = f"<catalog{said}>{around.format(''.join(map(element, books)))}</catalog>"
    return Answer(text, headers={"Content-Type": "application/xml"})


def xml_file(api, call):
    return as_xml(api.books)


def xml_link(api, call):
    """Its last page has one book, which XML does not show to be a list."""
    start = number(call, "at")
    link = f'<link rel="next" href="?at={start + 14}"/>' * (start + 14 < len(api.books))
    return as_xml(api.cut(start, 14), link + "{}")


def xml_offset(api, call):
    start = number(call, "offset")
    return as_xml(api.cut(start), "<books>{}</books>", offset=start)


def capped(cap):
    def style(api, call):
        hits, start = api.hits(call.fields), number(call, "offset")
        return {"total": len(hits), "offset": start, "docs": hits[:cap][start : start + SIZE]}

    return style


def search_only(api, call):
    if not call.fields.get("query"):
        return as_json({"error": "The parameter 'query' is required."}, 400)
    hits, page = api.hits({"q": call.fields["query"]}), number(call, "page", 1)
    return {"page": page, "total_count": len(hits), "found": hits[(page - 1) * SIZE : page * SIZE]}
