"""Programs that start Scrapy's reactor, which runs once in a process.

Each is forked from a process that has imported them already, as the imports cost more than a small crawl.
"""

import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloading"])


class Forked:
    """As `subprocess.Popen` of `python -m MODULE ARGUMENTS`."""

    def __init__(self, module, *arguments, cwd=None, env=None, stdin="", merged=False):
        self.args, self._folder = [module, *map(str, arguments)], tempfile.TemporaryDirectory()
        self._streams = [Path(self._folder.name, name) for name in ("in", "out", "out" if merged else "err")]
        self._streams[0].write_text(stdin)
        setting = (self.args, cwd or Path.cwd(), dict(env or os.environ), self._streams)
        self._process = _CONTEXT.Process(target=_run, args=setting, daemon=True)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def send_signal(self, number):
        os.kill(self.pid, number)

    def printed(self):
        """Its standard error so far."""
        return self._streams[2].read_text("utf-8", "replace") if self._streams[2].exists() else ""

    def communicate(self, timeout=200):
        with self._folder:
            self._process.join(timeout)
            ended = self.returncode is not None
            self._process.kill()
            output = [stream.read_text("utf-8") for stream in self._streams[1:]]
        assert ended, output
        return output


def forked(*arguments, **options):
    """As `subprocess.run`."""
    process = Forked(*arguments, **options)
    output = process.communicate()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def _run(command, cwd, env, streams):
    # A suite that a shell started in the background would pass on that it ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, (name, path) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND), number)
        setattr(sys, name, os.fdopen(number, "w" if number else "r", 1, "utf-8", closefd=False))
    sys.argv = command
    sys.path.insert(0, str(cwd))
    runpy.run_module(command[0], run_name="__main__")
