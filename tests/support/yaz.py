"""Index Data's reader and writer of MARC."""

import shutil
import subprocess

from tests.conftest import missing


def yaz_marcdump(*arguments):
    program = shutil.which("yaz-marcdump") or missing("YAZ is not installed")
    done = subprocess.run([program, *arguments], capture_output=True, check=True)
    assert not done.stderr
    return done.stdout
