"""Fixtures for all tests: real databases, and the way to a real Chromium."""

import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support.postgres import postgres_server

# Scrapy's cookie handling would otherwise download the public suffix list.
os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
# As the command does: NumPy's idle threads would spin on the cores that other tests need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def missing(reason):
    """CI installs every program, so there a missing one is a failure."""
    (pytest.fail if os.environ.get("OLERA_TEST_ALL") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def chromium():
    """The path of Chromium."""
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    return next(found, None) or missing("Chromium is not on PATH")


@pytest.fixture(scope="session")
def postgres():
    with postgres_server() as server:
        yield server or missing("PostgreSQL's initdb is not installed")


@pytest.fixture
def postgres_url(postgres):
    """A new, empty PostgreSQL database."""
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def db_url(request, tmp_path):
    """A new database of each kind, as `--db` takes it."""
    if request.param == "sqlite":
        return str(tmp_path / "olera.db")
    return request.getfixturevalue("postgres_url")
