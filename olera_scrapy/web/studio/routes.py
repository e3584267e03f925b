"""The studio's pages, and the requests that its script makes."""

import json
from collections.abc import Mapping

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.harvest.fetch import MAX_PAGE_BYTES
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.web.studio import repairs, storage
from olera_scrapy.web.studio.actions import ACTIONS, Order, notice
from olera_scrapy.web.studio.drafts import Draft, Drafts
from olera_scrapy.web.studio.snapshot import Look, policy_for, snapshot
from olera_scrapy.web.studio.view import view
from olera_scrapy.web.templating import render
from olera_scrapy.web.workspace import Workspace

_MOVES = {"undo": -1, "redo": 1}


class Studio:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._drafts = workspace, Drafts()
        self.routes = [
            Route("/studio", self._start),
            Route("/studio/drafts", self._begin, methods=["POST"]),
            Route("/studio/drafts/{draft}", self._editor),
            Route("/studio/drafts/{draft}/pages/{page}", self._page),
            Route("/studio/drafts/{draft}/{action}", self._act, methods=["POST"]),
        ]

    def _draft(self, request: Request) -> Draft:
        return self._drafts.get(request.path_params["draft"])

    def _start(self, request: Request) -> Response:
        rules, broken = Rulebook(self._workspace.rules).load_all()
        return render(
            request,
            "start.html",
            folder=self._workspace.rules,
            rules=rules,
            broken=broken,
            sites=storage.crawled_sites(self._workspace),
            drafts=self._drafts.unsaved(),
        )

    def _editor(self, request: Request) -> Response:
        sites = storage.crawled_sites(self._workspace)
        return render(request, "studio.html", draft=self._draft(request), sites=sites)

    def _page(self, request: Request) -> Response:
        pages = {each.id: each.page for part in self._draft(request).parts.values() for each in part.pages}
        if (page := pages.get(request.path_params["page"])) is None:
            raise HTTPException(404)
        look = next((it for it in Look if it == request.query_params.get("look")), Look.SAVED)
        headers = {"Content-Security-Policy": policy_for(look), "Referrer-Policy": "no-referrer"}
        return HTMLResponse(snapshot(page, look).encode("utf-8", "replace"), headers=headers)

    async def _begin(self, request: Request) -> Response:
        given = _parsed(await _body(request))
        rule, site = str(given.get("rule", "")), str(given.get("site", ""))
        draft = await run_in_threadpool(storage.new_draft, self._workspace, rule, site)
        self._drafts.add(draft)
        return _json({"id": draft.id})

    async def _act(self, request: Request) -> Response:
        action, body = request.path_params["action"], await _body(request)
        given = request.query_params if action == "file" else _parsed(body)
        order = Order(self._workspace, self._draft(request), given, body)
        return await run_in_threadpool(_carry_out, action, order)


def _carry_out(action: str, order: Order) -> Response:
    draft, extra = order.draft, {}
    with draft.lock:
        if action != "view" and str(order.given.get("version", draft.version)) != str(draft.version):
            raise HTTPException(412, "This draft was changed in another tab. Look it over, and try again.")
        if action in ACTIONS:
            before = order.part
            draft.change(order.part_name, ACTIONS[action](order))
            extra = {"notice": said} if (said := notice(action, order, before)) else {}
        elif action == "reject":
            extra = {"notice": repairs.reject(order.workspace, draft)}
        elif action in _MOVES:
            parts = draft.parts
            draft.move(_MOVES[action])
            # Show the part that changed, or the step would seem to do nothing.
            changed = (name for name, part in draft.parts.items() if part is not parts[name])
            return _json(view(draft, next(changed, order.part_name)))
        elif action == "save":
            name, start = order.get("name", str).strip(), order.get("start", str).strip()
            path = storage.save(
                order.workspace, draft, name, start, overwrite=order.get("overwrite", bool, False)
            )
            extra = {"saved": str(path), "command": order.workspace.crawl_command(name)}
        elif action != "view":
            raise HTTPException(404)
        return _json(view(draft, order.part_name) | extra)


async def _body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_PAGE_BYTES:
            raise LimitError(
                f"That is larger than {MAX_PAGE_BYTES >> 20} MiB. Use a page with fewer records."
            )
    return bytes(body)


def _parsed(body: bytes) -> Mapping[str, object]:
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise InputError("The request is no JSON object. Reload the page.")
    return given


def _json(content: object) -> Response:
    """In ASCII, because a page's text may hold lone surrogates."""
    return Response(json.dumps(content, separators=(",", ":")), media_type="application/json")
