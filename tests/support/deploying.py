"""A copy of the checkout, a Python without olera_scrapy, and a real Scrapyd on 127.0.0.1."""

import json
import os
import shutil
import site
import subprocess
import sys
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from tests.support.processes import ROOT, free_port, wait_for

PROJECT = "olera"


def copy_checkout(folder):
    """What a fresh clone holds, without the rules and the leftovers of whoever runs the tests."""
    junk = shutil.ignore_patterns("__pycache__")
    for name in ("olera_scrapy", "spiders", "pipelines", "tests", "benchmarks"):
        shutil.copytree(ROOT / name, folder / name, ignore=junk)
    (folder / "rules").mkdir()
    for name in ("pyproject.toml", "scrapy.cfg", "README.md", ".gitignore", "rules/__init__.py"):
        shutil.copy(ROOT / name, folder / name)
    return folder


def files_of(checkout, *packages):
    found = (path for package in packages for path in (checkout / package).rglob("*") if path.is_file())
    return {path.relative_to(checkout).as_posix() for path in found if "__pycache__" not in path.parts}


class BarePython:
    """A virtual environment with links to our dependencies, and no trace of olera-scrapy."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.bin, self.site_packages = folder / "bin", next(folder.glob("lib/*/site-packages"))
        for source in filter(Path.is_dir, map(Path, site.getsitepackages())):
            for entry in source.iterdir():
                if "olera" not in entry.name and entry.suffix != ".pth" and entry.name != "__pycache__":
                    with suppress(FileExistsError):
                        (self.site_packages / entry.name).symlink_to(entry)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("OLERA_", "SCRAPY", "PYTHON"))}
        # The developer's own ~/.scrapy.cfg and ~/.scrapyd.conf have no say.
        self.env = inherited | {"HOME": str(folder), "XDG_CONFIG_HOME": str(folder), "no_proxy": "127.0.0.1"}
        assert not self.imports("olera_scrapy")

    def run(self, program, *arguments, cwd=None):
        command = [self.bin / program, *arguments]
        done = subprocess.run(command, cwd=cwd or self.bin, env=self.env, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stdout + done.stderr
        return done.stdout

    def imports(self, module):
        probe = f"import importlib.util; print(importlib.util.find_spec({module!r}) is not None)"
        return self.run("python", "-c", probe).strip() == "True"


class Scrapyd:
    def __init__(self, python, folder):
        self.python, self.folder, self.port = python, folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}/"

    @contextmanager
    def open(self, **environment):
        (self.folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {self.port}\n"
            "poll_interval = 0.1\nmax_proc = 4\nitems_dir = items\njobs_to_keep = 100\n"
        )
        with (self.folder / "scrapyd.log").open("w") as log:
            daemon = subprocess.Popen(
                [self.python.bin / "python", "-m", "scrapyd"],
                cwd=self.folder,
                env=self.python.env | environment,
                stdout=log,
                stderr=log,
            )
        try:
            wait_for(lambda: daemon.poll() is not None or "Scrapyd web console" in self.own_log())
            assert daemon.poll() is None, self.own_log()
            wait_for(lambda: "Starting factory" in self.own_log())
            yield self
        finally:
            with suppress(OSError):
                for job in self.get("listjobs")["running"]:
                    self.cancel(job["id"], signal="KILL")
            daemon.terminate()
            daemon.wait()

    def _call(self, address, body=None):
        with build_opener(ProxyHandler({})).open(self.url + address, body, timeout=100) as response:
            answer = json.load(response)
        assert answer["status"] == "ok", answer
        return answer

    def get(self, service, **fields):
        return self._call(f"{service}.json?{urlencode({'project': PROJECT, **fields})}")

    def post(self, service, **fields):
        return self._call(f"{service}.json", urlencode({"project": PROJECT, **fields}, doseq=True).encode())

    def deploy(self, checkout, version):
        """Run `scrapyd-deploy` with the project's own scrapy.cfg, pointed at this daemon."""
        config = (ROOT / "scrapy.cfg").read_text()
        assert "http://127.0.0.1:6800/" in config
        (checkout / "scrapy.cfg").write_text(config.replace("http://127.0.0.1:6800/", self.url))
        command = [sys.executable, "-m", "scrapyd_client.deploy", "--version", version]
        done = subprocess.run(command, cwd=checkout, env=self.python.env, capture_output=True, text=True)
        # A refused egg still ends with status 0.
        assert '"status": "ok"' in done.stdout, done.stdout + done.stderr
        return self.folder / f"eggs/{PROJECT}/{version}.egg"

    def schedule(self, spider, version="1", **fields):
        """Fields in capitals are settings, and the others are the spider's arguments."""
        fields = {"DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": 0} | fields
        settings = [f"{name}={value}" for name, value in fields.items() if name.isupper()]
        arguments = {name: value for name, value in fields.items() if not name.isupper()}
        if version:
            arguments["_version"] = version
        return self.post("schedule", spider=spider, setting=settings, **arguments)["jobid"]

    def cancel(self, job, **fields):
        return self.post("cancel", job=job, **fields)["prevstate"]

    def finish(self, job):
        """Wait for the job, check that it ended of itself and without a traceback, and return its log."""
        wait_for(lambda: time.sleep(0.1) or self.get("status", job=job)["currstate"] == "finished", 200)
        ends = [line for line in self.own_log().splitlines() if job in line and "Process finished" in line]
        assert ends, self.own_log()
        log = self.log(job)
        assert "Traceback" not in log, log
        return log

    def crawl(self, spider, **fields):
        return self.finish(self.schedule(spider, **fields))

    def log(self, job):
        return "".join(path.read_text("utf-8") for path in self.folder.glob(f"logs/*/*/{job}.log"))

    def items(self, job):
        lines = next(self.folder.glob(f"items/*/*/{job}.jl")).read_text("utf-8").splitlines()
        return [json.loads(line) for line in lines]

    def own_log(self):
        return (self.folder / "scrapyd.log").read_text("utf-8")
