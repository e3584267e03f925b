"""Listening on a port."""

import socket
from contextlib import closing, suppress
from ipaddress import ip_address
from pathlib import Path

import uvicorn

from olera_scrapy.errors import InputError
from olera_scrapy.integrate.offers import NO_RATES, Rates
from olera_scrapy.web.app import create_app
from olera_scrapy.web.workspace import Workspace


def serve(
    db: str, rules: Path, host: str, port: int, domain: str | None = None, rates: Rates = NO_RATES
) -> None:
    """Run until Ctrl-C."""
    with closing(Workspace(db, rules, domain, rates)) as workspace, _listen(host, port) as listener:
        is_there = workspace.repository() is not None
        address, port = listener.getsockname()[:2]
        local = ip_address(address).is_loopback
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        print(f"Search  {url}/")
        if local:
            print(f"Sites   {url}/sites\nStudio  {url}/studio")
        else:
            print("Others can reach this address, so the site pages and the studio are not served.")
        if not is_there:
            print("The database is not there yet. Search starts to work once a crawl or an import makes it.")
        print("Stop with Ctrl-C.", flush=True)
        config = uvicorn.Config(
            create_app(workspace, local=local),
            log_level="warning",
            use_colors=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=3,
        )
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
