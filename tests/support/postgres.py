"""A throw-away PostgreSQL server on 127.0.0.1."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import psycopg

from tests.support.processes import free_port


class Postgres:
    def __init__(self, programs, folder):
        self.programs, self.folder, self.port, self.numbers = programs, folder, free_port(), count()
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-U", "olera", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def run(self, program, *arguments):
        command = [self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        self.run("pg_ctl", "-w", "-m", "fast", "stop")

    def url(self, name):
        return f"postgresql://olera@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """An empty schema, which is all that the product sees. A real database would copy 300 files."""
        name = f"test{next(self.numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"create schema {name}")
        return f"{self.url('postgres')}?options=-csearch_path%3D{name}"


@contextmanager
def postgres_server():
    """A running server, or None where PostgreSQL is not installed."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None) or shutil.which("initdb")
    if not initdb:
        yield None
        return
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(Path(initdb).resolve().parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
