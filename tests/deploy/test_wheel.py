"""The library as pip installs it, far from the checkout."""

import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from olera_scrapy.demo.stock import read_stock
from tests.support.crawling import UNTHROTTLED, Workplace
from tests.support.deploying import BarePython, copy_checkout, files_of
from tests.support.shop import Shop

pytestmark = pytest.mark.slow


def build(source, target):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next((source / "dist").iterdir())


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    return copy_checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, checkout):
    """Built from the source archive, so that a file missing from either is noticed."""
    folder = tmp_path_factory.mktemp("source")
    with tarfile.open(build(checkout, "sdist")) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    built = shutil.copy(build(next(folder.iterdir()), "wheel"), tmp_path_factory.mktemp("wheel"))
    shutil.rmtree(folder)
    return built


@pytest.fixture(scope="module")
def python(tmp_path_factory, wheel):
    python = BarePython(tmp_path_factory.mktemp("python"))
    python.run("python", "-m", "pip", "--isolated", "install", "--no-index", "--no-deps", wheel)
    return python


def test_the_wheel_holds_the_library_with_all_its_data_and_nothing_else(wheel, checkout):
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == files_of(checkout, "olera_scrapy")


def test_site_packages_gains_no_project_package(python):
    gained = {path.name.partition("-")[0] for path in python.site_packages.iterdir() if not path.is_symlink()}
    assert gained - {"__pycache__"} == {"olera_scrapy"}


def test_the_installed_demo_runs(python, tmp_path):
    assert f"merged into {len(read_stock())} books" in python.run("olera", "demo", cwd=tmp_path)


def test_the_installed_crawl_learns_a_site_into_the_current_folder(python, tmp_path):
    with Shop(30).open() as shop:
        python.run("olera", "crawl", shop.url, *UNTHROTTLED, cwd=tmp_path)
    assert Workplace(tmp_path).isbns() == shop.isbns
    assert len(list(tmp_path.glob("rules/*.toml"))) == 1
