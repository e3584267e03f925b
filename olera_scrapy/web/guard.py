"""What keeps other sites' pages, open in the same browser, from using the app."""

import re
from ipaddress import ip_address

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
}
_HOST = re.compile(r"(?:\[([0-9a-f:]+)\]|([a-z0-9.]+))(?::\d{1,5})?")


class Guard:
    """Checks Host and Origin, and adds the security headers that a response does not set itself."""

    def __init__(self, app: ASGIApp, local: bool) -> None:
        self._app, self._local = app, local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(scope["method"], Headers(scope=scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_guarded)

    def _refusal(self, method: str, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Another site can point its own name at 127.0.0.1, and would then count as the same origin.
        if self._local and not _is_this_machine(host):
            return "This app answers only to 127.0.0.1 and localhost. Use one of them in the address."
        if (origin is not None or method not in ("GET", "HEAD")) and origin != f"http://{host}":
            return "This request did not come from the app's own pages."
        return None


def _is_this_machine(host: str) -> bool:
    """Any port will do, since an SSH tunnel may change it."""
    found = _HOST.fullmatch(host)
    name = (found[1] or found[2]) if found else ""
    try:
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False
