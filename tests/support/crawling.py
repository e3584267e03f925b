"""Whole crawls through the `olera` command, in a folder of their own."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

from olera_scrapy.store.database import Database
from olera_scrapy.store.reports import site_reports
from olera_scrapy.store.repository import Repository
from tests.support.forking import Forked, forked
from tests.support.processes import olera_process

UNTHROTTLED = ["-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"]


@dataclass
class Workplace:
    folder: Path
    db: str = ""

    def __post_init__(self):
        self.db = self.db or str(self.folder / "olera.db")
        self.rules = self.folder / "rules"

    def teach(self, shop, name="shop"):
        return shop.teach(self.rules / f"{name}.toml")

    def arguments(self, targets, settings):
        options = [option for name, value in settings.items() for option in ("-s", f"{name}={value}")]
        return [
            "crawl",
            *map(str, targets),
            "--db",
            self.db,
            "--rules",
            str(self.rules),
            *UNTHROTTLED,
            *options,
        ]

    def crawl(self, *targets, status=0, **settings):
        """Returns all that the command printed."""
        done = olera_process(*self.arguments(targets, settings), cwd=self.folder, status=status)
        return done.stdout + done.stderr

    def scrapy(self, *arguments, status=0, stdin=""):
        env = {name: value for name, value in os.environ.items() if name != "SCRAPY_SETTINGS_MODULE"}
        done = forked("scrapy", *arguments, cwd=self.folder, env=env, stdin=stdin)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        assert "DeprecationWarning" not in done.stderr
        return done

    def run_spider(self, shop, body, settings):
        """Runs the class Own of `body`, with its items going to own.jsonl. Returns the log."""
        head = "import asyncio, dataclasses, sys, attrs, scrapy\nfrom olera_scrapy.crawler import *"
        (self.folder / "own.py").write_text(
            f"{head}\nURL = {shop.url!r}\n{dedent(body)}\nOwn.name, Own.custom_settings = 'own', {settings}\n"
        )
        return self.scrapy("runspider", "own.py", "-O", "own.jsonl", "-L", "INFO", *UNTHROTTLED).stderr

    def start(self, *targets, **settings):
        return Forked("olera_scrapy", *self.arguments(targets, settings), cwd=self.folder, merged=True)

    def books(self):
        with Database.open(self.db) as database:
            return [book.values for book in Repository(database).books()]

    def listings(self):
        with Database.open(self.db) as database:
            return list(Repository(database).listings())

    def isbns(self):
        return {book.get("isbn") for book in self.books()}

    def report(self):
        with Database.open(self.db) as database:
            return site_reports(database)[0]

    def feed(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text("utf-8").splitlines()]


def figure(summary, label):
    return int(re.search(rf"^  {label} +([\d,]+)", summary, re.MULTILINE)[1].replace(",", ""))
