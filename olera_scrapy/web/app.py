"""The routes, put together."""

from functools import cache
from importlib import resources

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from olera_scrapy.errors import OleraError, StoreError
from olera_scrapy.web import book, review, search, sites
from olera_scrapy.web.guard import Guard
from olera_scrapy.web.studio.routes import Studio
from olera_scrapy.web.templating import render
from olera_scrapy.web.workspace import Workspace

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def create_app(workspace: Workspace, *, local: bool = True) -> ASGIApp:
    """Unless it is `local`, the app has only the search and the books' pages."""
    routes = [*search.ROUTES, *book.ROUTES, Route("/static/{name}", _static)]
    if local:
        routes += [*sites.ROUTES, *review.ROUTES, *Studio(workspace).routes]
    app = Starlette(routes=routes, exception_handlers={OleraError: _problem, HTTPException: _problem})
    app.state.workspace, app.state.local = workspace, local
    return Guard(app, local)


@cache
def _assets() -> dict[str, bytes]:
    folder = resources.files(__package__) / "static"
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def _static(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _assets():
        raise HTTPException(404)
    return Response(_assets()[name], media_type=_MEDIA_TYPES.get(name.rpartition(".")[2]))


def _problem(request: Request, error: Exception) -> Response:
    status, message = 400, str(error)
    if isinstance(error, HTTPException):
        status = error.status_code
        message = "There is no such page." if error.detail == "Not Found" else error.detail
    elif isinstance(error, StoreError):
        status = 503
        # The message names the database, which is nobody else's business.
        message = message if request.app.state.local else "The database cannot be read. Try again later."
    if "application/json" in request.headers.get("accept", ""):
        return JSONResponse({"error": message}, status)
    return render(request, "problem.html", status=status, message=message)
