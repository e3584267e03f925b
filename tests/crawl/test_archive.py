"""OLERA_ARCHIVE keeps every page as WARC, and no secret."""

import base64
import gzip
import json
import random
import resource
from html import escape
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from olera_scrapy.crawler.redaction import Redactor
from olera_scrapy.errors import InputError
from olera_scrapy.files.warc import WarcFolder, WarcRecord, WarcWriter
from tests.support.processes import olera
from tests.support.shop import Answer, Shop, redirect

PASSWORD = "sé same&<Tür>/9"


def unpacked(folder):
    return b"".join(gzip.decompress(path.read_bytes()) for path in folder.glob("*.warc.gz"))


class Careless(Shop):
    """Its redirect and its gzipped pages repeat the password and the session."""

    def answer(self, call):
        if call.fields.get("pw") == PASSWORD:
            call.session["in"] = True
            return redirect(f"/?welcome={quote(PASSWORD)}")
        if not call.session and call.path != "/robots.txt":
            return Answer(
                '<form action="/login" method="post"><label>User <input name="user"></label>'
                '<label>Password <input type="password" name="pw"></label><button>Log in</button></form>'
            )
        echo = f"<p hidden>{escape(PASSWORD)} {call.headers.get('Cookie')}</p><script>{json.dumps(PASSWORD)}</script>"
        answer = super().answer(call)
        body = gzip.compress(answer.body.replace("<main>", f"{echo}<main>").encode())
        return Answer(body, answer.status, {"Content-Encoding": "gzip", "X-Auth-Token": "t0k3n-of-the-day"})


def test_every_page_is_kept_without_the_login_and_is_read_again(work, serve):
    shop = serve(Careless(25))
    work.teach(shop)
    work.crawl(shop.url, OLERA_ARCHIVE="kept", OLERA_LOGIN_USER="ann", OLERA_LOGIN_PASSWORD=PASSWORD)
    (path,) = (work.folder / "kept").iterdir()
    with path.open("rb") as file:
        pages = [
            record.content_stream().read()
            for record in ArchiveIterator(file, check_digests="raise")
            if record.rec_type == "response"
        ]
    assert len(pages) == len(shop.calls)
    assert all(isbn.encode() in b"".join(pages) for isbn in shop.isbns)
    kept, sessions = unpacked(path.parent).lower(), [name for name, known in shop.sessions.items() if known]
    assert [text for text in ("same", "cookie", "t0k3n", *sessions) if text.encode() in kept] == []
    assert path.stat().st_mode & 0o077 == 0
    said = olera("reextract", "shop", "--archive", "kept", cwd=work.folder).stdout
    assert "0 corrected, 0 added, 25 unchanged" in said


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("abXY19 &<>\"'/+%\\éж€", min_size=4, max_size=12).map("q7{}".format))
def test_a_password_is_hidden_however_a_page_writes_it(password):
    forms = [
        password,
        escape(password),
        quote(password),
        quote_plus(quote_plus(password).replace("+", "%20")),
    ]
    forms += [json.dumps(password)[1:-1], password.encode("ascii", "xmlcharrefreplace").decode()]
    for charset in ("utf-8", "utf-16-le", "gb18030"):
        for form in forms:
            hidden = Redactor([password]).body(f"<p>{form}</p>".encode(charset), charset)
            assert b"q" not in hidden, form


def test_what_a_request_sends_is_hidden_and_what_names_a_record_is_not():
    redactor, basic = Redactor([]), base64.b64encode(b"proxy:tunnel-word").decode()
    headers = {
        "proxy-authorization": f"Basic {basic}",
        "x-shop": "a1b2c3d4e5f6",
        "cookie": "lang=english; s=0f3a9c71",
    }
    url = "http://ann:open%20door@shop.test/api/Zx81Kq0PwL/books?k=Ab12Cd34Ef&id=B00X4WHP5E&apikey=hunter"
    redactor.learn_request("POST", url, headers, '{"pwd": "1234", "q": "9780441172696"}', is_scripts=True)
    secrets = f"tunnel-word {basic} a1b2c3d4e5f6 0f3a9c71 Zx81Kq0PwL Ab12Cd34Ef hunter 1234"
    assert set(redactor.text(f"{secrets} open door").split()) == {"__hidden__"}
    assert redactor.text(plain := "english B00X4WHP5E 9780441172696 9781234567897 books") == plain
    assert (
        redactor.url(url)
        == "http://shop.test/api/__hidden__/books?k=__hidden__&id=B00X4WHP5E&apikey=__hidden__"
    )


def filled(folder, count):
    writer, draw = WarcWriter(folder, private=False), random.Random(1)
    records = [
        WarcRecord("response", f"http://a.test/{n}", draw.randbytes(200), "", 200) for n in range(count)
    ]
    for record in records:
        writer.write(record)
    return writer, records


def test_a_file_that_is_cut_anywhere_gives_its_whole_records_and_no_other(tmp_path):
    writer, records = filled(tmp_path, 2)
    writer.close()
    (path,) = tmp_path.iterdir()
    whole, counts, undamaged = path.read_bytes(), [], 0
    for size in range(len(whole) % 3 or 3, len(whole) + 1, 3):
        path.write_bytes(whole[:size])
        folder = WarcFolder(tmp_path)
        bodies = [record.body for record in folder.scan() if record.status]
        assert bodies == [record.body for record in records[: len(bodies)]]
        counts.append(len(bodies))
        undamaged += not folder.damaged
    assert counts == sorted(counts)
    assert counts[-1] == 2
    # What may be missing without a loss is the end of a gzip member.
    assert undamaged < 20


def test_a_full_disk_is_reported_and_leaves_no_part_of_a_record(tmp_path):
    writer, _ = filled(tmp_path, 2)
    (path,) = tmp_path.iterdir()
    size, limits = path.stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size + 50, limits[1]))
    try:
        with pytest.raises(InputError, match="Free some disk space"):
            writer.write(WarcRecord("resource", "http://a.test/", b"more", "text/plain"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        writer.close()
    assert path.stat().st_size == size


def test_an_archive_that_cannot_be_written_stops_the_crawl_before_its_first_request(work, serve):
    shop = serve(Shop(10))
    (work.folder / "kept").write_text("")
    assert "archive kept: it is a file" in work.crawl(shop.url, OLERA_ARCHIVE="kept", status=1)
    assert shop.calls == []
