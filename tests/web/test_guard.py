import pytest

from tests.support.serving import serving


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:9000", 200),
        ("[::1]:80", 200),
        ("127.0.0.1", 200),
        ("shop.example", 403),
        ("127.0.0.1.shop.example", 403),
        ("localhost:80@shop.example", 403),
    ],
)
def test_only_this_machines_names_are_answered(app, host, status):
    assert app.get("/", Host=host).status == status


@pytest.mark.parametrize("origin", ["http://shop.example", "null", "http://127.0.0.1:1", None])
def test_a_post_from_elsewhere_is_refused(app, origin):
    assert app.send("POST", "/studio/drafts", b"{}", {"Origin": origin} if origin else {}).status == 403


def test_every_answer_forbids_inline_and_foreign_scripts(app):
    for path in ("/", "/sites", "/nowhere", "/static/base.css"):
        policy = app.get(path).headers["content-security-policy"]
        assert "default-src 'none'; script-src 'self';" in policy


def test_static_files_come_from_their_folder_alone(app):
    assert app.get("/static/live.js").headers["content-type"].startswith("text/javascript")
    assert app.get("/static/..%2Fapp.py").status == 404


def test_a_public_app_serves_search_alone(tmp_path):
    with serving(tmp_path / "olera.db", tmp_path, local=False) as app:
        app.store("a.example", {"title": "Dune"})
        found = app.get("/", Host="books.example")
        assert found.texts(".entry h2") == ["Dune"]
        assert found.select("a[href^='/s']") == []
        assert {app.get(path).status for path in ("/sites", "/sites/a.example", "/studio")} == {404}
        assert app.post("/studio/drafts", {}).status == 404


def test_a_public_app_does_not_say_where_its_database_is(tmp_path):
    (tmp_path / "secret.db").write_text("This is no database, but it is long enough to be read as one.")
    with serving(tmp_path / "secret.db", tmp_path, local=False) as app:
        reply = app.get("/")
    assert reply.status == 503
    assert "secret" not in reply.text
