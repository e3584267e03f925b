"""The web app in a thread, and plain HTTP to it."""

import json
import socket
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

import uvicorn

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.page import Page
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.web.app import create_app
from olera_scrapy.web.workspace import Workspace


@dataclass
class Reply:
    status: int
    headers: dict
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    def json(self):
        return json.loads(self.body)

    def select(self, css):
        return Page(self.text).tree.cssselect(css)

    def texts(self, css):
        return [" ".join(element.text_content().split()) for element in self.select(css)]


@dataclass
class App:
    port: int
    db: str
    rules: Path

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def get(self, path, **headers):
        return self.send("GET", path, None, headers)

    def post(self, path, body, **headers):
        """As the app's own pages do."""
        sent = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.send("POST", path, sent, {"Origin": self.url, "Accept": "application/json"} | headers)

    def send(self, method, path, body, headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, {k.lower(): v for k, v in response.getheaders()}, response.read())

    def store(self, site, *records, raw=False):
        """With `raw`, values go in uncleaned, as another program might write them."""
        domain = load_domain()
        listings = [Listing(site, each, each if raw else normalise(each, domain)) for each in records]
        with Database.open(self.db) as database, database.write() as connection:
            Repository(database).add(connection, listings)


@contextmanager
def serving(db, rules, *, local=True):
    with closing(Workspace(str(db), rules)) as workspace, socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config(
            create_app(workspace, local=local), log_config=None, lifespan="off", ws="none"
        )
        server = uvicorn.Server(config)
        app = App(listener.getsockname()[1], str(db), rules)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield app
        finally:
            server.should_exit = True
            thread.join()
