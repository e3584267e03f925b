"""A demo shop on 127.0.0.1."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from olera_scrapy.demo.shops import Shop


@contextmanager
def serving(shop: Shop, port: int = 0) -> Iterator[str]:
    """The shop's URL, while it is open. If `port` is taken, any free one serves."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            posted = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode("latin-1")
            status, text = shop.answer(url.path, dict(parse_qsl(f"{url.query}&{posted}")))
            body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", f"{shop.media_type}; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, format: str, *args: object) -> None:
            pass

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()
