"""What any command does with a full disk, a closed pipe and text that could steer a terminal."""

import json
import os
import pty
import resource
import subprocess
import sys

import pytest

from tests.support.processes import OLERA, olera
from tests.support.shop import Shop, cards

STEERING = "\x1b\x07\x9b\u202e\u2066"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("output")
    records = [{"title": f"Book {number}"} for number in range(1500)]
    records.append({"title": f"Salt {STEERING}", "url": f"http://a.test/{STEERING}", "note\u202e": STEERING})
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    olera("import", folder / "a.jsonl", "--db", folder / "olera.db")
    return folder / "olera.db"


def run(*arguments, **options):
    return subprocess.run(
        [*OLERA, *map(str, arguments)], stderr=subprocess.PIPE, text=True, check=False, **options
    )


WRITERS = [
    ["search", "salt"],
    *(
        pytest.param(command, marks=pytest.mark.slow)
        for command in (
            ["search", "--help"],
            ["report"],
            ["values"],
            ["export"],
            ["export", "--format", "csv"],
            ["export", "--format", "xlsx"],
        )
    ),
]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_standard_output_on_a_full_disk_is_one_error(db, command):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = run(*command, "--db", db, stdout=full)
    assert (done.returncode, done.stderr) == (
        1,
        "Error: Cannot write the output: No space left on device. Check the disk.\n",
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_a_reader_that_has_gone_is_no_error(db, command):
    reading, writing = os.pipe()
    os.close(reading)
    done = run(*command, "--db", db, stdout=writing)
    os.close(writing)
    assert (done.returncode, "Error" in done.stderr) == (0, False)


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_an_export_that_fills_the_disk_leaves_the_old_file(db, tmp_path, ending):
    (target := tmp_path / f"books.{ending}").write_text("old")
    done = run(
        "export",
        "-o",
        target,
        "--db",
        db,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (33_000, 33_000)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert done.stderr.startswith(f"Error: Cannot write {target}: File too large")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_an_ending_of_another_format_is_refused_unless_the_format_is_given(db, tmp_path):
    assert "writes no .ods" in olera("export", "-o", tmp_path / "a.ods", "--db", db, status=1).stderr
    assert not list(tmp_path.iterdir())
    olera("export", "-o", tmp_path / "a.txt", "--format", "csv", "--db", db)


def test_no_command_prints_a_control_character(db, tmp_path):
    shop = Shop(10)
    shop.url = "http://a.test/"
    rule = shop.teach(tmp_path / "shop.toml")
    shop.books[3]["title"] = "Red \x9b31m \u202eTale"
    (page := tmp_path / "page.html").write_text(
        f"<meta charset=utf-8>{shop.frame(cards(shop.books))}", "utf-8"
    )
    extracted = olera("extract", rule, page).stdout
    assert json.loads(extracted.splitlines()[3])["title"] == shop.books[3]["title"]
    printed = [
        extracted,
        olera("show", rule, page).stdout,
        olera("search", "salt", "--db", db).stdout,
        olera("search", "salt", "--json", "--db", db).stdout,
        olera("import", f"no{STEERING}.csv", "--db", db, status=1).stderr,
    ]
    assert all(text and set(text).isdisjoint(STEERING) for text in printed)


@pytest.mark.slow
def test_csv_in_a_terminal_has_no_control_character(tmp_path):
    (tmp_path / "a.csv").write_text("title\nSalt \u202eRoad\n", "utf-8")
    olera("import", "a.csv", cwd=tmp_path)
    screen, terminal = pty.openpty()
    run("export", "--format", "csv", "--db", tmp_path / "olera.db", stdout=terminal)
    os.close(terminal)
    with os.fdopen(screen, encoding="utf-8") as lines:
        assert [next(lines), next(lines)][1].startswith("Salt \\u202eRoad,")
