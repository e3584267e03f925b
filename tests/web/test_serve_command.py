import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from urllib.request import urlopen

import pytest

from tests.support.crawling import Workplace
from tests.support.processes import OLERA, olera, wait_for
from tests.support.shop import Shop, make_books, rows


@contextmanager
def served(db, rules):
    """The address of `olera serve`, which must end quietly on Ctrl-C."""
    command = [*OLERA, "serve", "--db", str(db), "--rules", str(rules), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1].rstrip("/")
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate()[1], server.returncode) == ("", 0)


def read(url):
    with urlopen(url, timeout=60) as response:
        return response.read().decode()


class Gated(Shop):
    """Holds back its later pages, so that a crawl is still running when the test looks."""

    def __init__(self, books, gate, **options):
        super().__init__(books, **options)
        self.gate = gate

    def search(self, call):
        if int(call.fields.get("page", 1)) > 2:
            self.gate.wait(120)
        return super().search(call)


def test_it_starts_without_a_database_makes_none_and_ends_on_ctrl_c(tmp_path):
    with served(tmp_path / "new.db", tmp_path) as url:
        assert url.startswith("http://127.0.0.1:")
        assert "No books yet" in read(url)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_two_crawls_and_the_app_share_one_sqlite_file(tmp_path):
    work, gate, books = Workplace(tmp_path), threading.Event(), make_books(150)
    shops = {"one": Gated(books[:100], gate), "two": Gated(books[50:], gate, layout=rows)}
    with ExitStack() as stack:
        for name, shop in shops.items():
            work.teach(stack.enter_context(shop.open()), name)
        url = stack.enter_context(served(work.db, work.rules))
        crawls = [work.start(name) for name in shops]
        for crawl in crawls:
            stack.callback(crawl.kill)
        stack.callback(gate.set)

        for shop in shops.values():
            first = f"{url}/?isbn={shop.books[0]['isbn']}"
            wait_for(lambda first=first: '<li class="offer' in read(first))
        assert read(f"{url}/sites").count("Crawling") == 2
        gate.set()
        pages = [url, *(f"{url}/sites/{shop.url.split('/')[2]}" for shop in shops.values())]
        wait_for(lambda: all(map(read, pages)) and None not in [crawl.poll() for crawl in crawls])

        outputs = [crawl.communicate()[0] for crawl in crawls]
        assert [crawl.returncode for crawl in crawls] == [0, 0], outputs
        assert not any("locked" in output or "Traceback" in output for output in outputs)
        assert "150 books" in read(url)
        assert read(f"{url}/?isbn={books[75]['isbn']}").count('<li class="offer') == 2


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = olera("serve", "--db", tmp_path / "new.db", "--port", port, status=1)
    assert f"port {port}: Address already in use. Choose another --port" in failed.stderr


def test_a_file_that_is_no_database_stops_it_at_once(tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database, but it is long enough to be read as one.")
    failed = olera("serve", "--db", tmp_path / "notes.txt", "--port", 0, status=1)
    assert "not an olera database" in failed.stderr
    assert failed.stdout == ""
