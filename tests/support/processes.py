"""Running the product as a user does."""

import io
import os
import socket
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from olera_scrapy.cli import main
from tests.support.forking import forked

ROOT = Path(__file__).resolve().parents[2]
OLERA = [sys.executable, "-m", "olera_scrapy"]


def olera(*arguments, cwd=None, status=0, env=None):
    """Run the command in this process, check its exit status, and return the result."""
    command = ["olera", *map(str, arguments)]
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    code = 0
    with (
        chdir(cwd or Path.cwd()),
        patch.dict(os.environ, env or {}, clear=env is not None),
        patch.object(sys, "argv", command),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as ended:
            code = ended.code or 0
    for stream in (out, err):
        stream.seek(0)
    return _checked(subprocess.CompletedProcess(command, code, out.read(), err.read()), status)


def olera_process(*arguments, cwd=None, status=0, env=None):
    """The same in a process of its own, for what starts Scrapy's reactor, which runs once in a process."""
    return _checked(forked("olera_scrapy", *arguments, cwd=cwd, env=env), status)


def _checked(done, status):
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result
