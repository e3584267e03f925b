from urllib.parse import urlencode

from tests.support.serving import serving

SALT = {"title": "Salt <b>Road</b>", "author": "Ann Lee"}
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "text/html"}


def submit(app, page, label, **typed):
    """Press the button, as a browser would, and follow the answer."""
    (button, *_) = (it for it in page.select("button") if it.text_content().startswith(label))
    fields = dict.fromkeys(next(button.iterancestors("form")).form_values())
    fields |= dict.fromkeys([(button.get("name"), button.get("value"))] if button.get("name") else [])
    body = urlencode([*(it for it in fields if it[0] not in typed), *typed.items()])
    reply = app.post("/review/decide", body.encode(), **FORM)
    return app.get(reply.headers["location"]) if reply.status == 303 else reply


def test_a_doubtful_merge_is_split_and_the_split_taken_back(app):
    assert app.get("/review").texts(".empty h2") == ["Nothing to review yet"]
    app.store("city", SALT | {"publisher": "Dent"})
    app.store("college", SALT | {"publisher": "Penguin", "call number": "188 LEE"})
    page = app.get("/review")
    assert page.texts(".kinds [aria-current], .case h2") == ["Doubtful merges", SALT["title"]]
    assert "− Against: another publisher" in page.texts(".reasons li")
    assert page.texts(".differs td") == ["Dent", "Penguin"]
    page = submit(app, page, "Split off")
    assert page.texts(".notice p") == [f"Split “{SALT['title']}” (college) from “{SALT['title']}” (city)."]
    assert not page.select(".case")
    page = submit(app, app.get("/review?kind=decisions"), "Take back")
    assert page.texts(".notice, .empty h2") == ["Decision 1 was taken back.", "No decisions"]
    assert len(app.get("/review?kind=doubtful").select(".case")) == 1


def test_any_book_is_joined_and_pinned_on_its_page(app):
    app.store("city", SALT | {"isbn": "9780441172696"}, {"title": "Ferns", "isbn": "9780451524935"})
    question = submit(app, app.get("/review/book/2?with=salt"), "Join with book 1")
    assert question.texts("h1") == ["Join them all the same?"]
    page = submit(app, question, "Join them")
    assert len(page.select(".beside thead th")) == 2
    page = submit(app, page, "Pin Title", value="Salt and Ferns")
    assert page.texts("h1, .pins .badge") == ["Salt and Ferns", "Pinned"]
    refusal = submit(app, page, "Pin ISBN", value="123")
    assert (refusal.status, "no valid isbn" in refusal.text) == (400, True)
    assert app.get("/review/book/2").status == 404


def test_bad_requests_change_nothing(app):
    app.store("city", SALT)
    for path in ("/review?after=x", f"/review?after={'9' * 5000}", "/review?made=²"):
        assert app.get(path.replace("²", "%C2%B2")).status == 400
    for body in (b"", b"action=confirm", b"action=confirm&book=x", b"action=undo"):
        assert app.post("/review/decide", body, **FORM).status == 400
    assert app.send("POST", "/review/decide", b"action=confirm&book=1", FORM).status == 403
    assert not app.get("/review?kind=decisions").select(".decisions")
    with serving(app.db, app.rules, local=False) as public:
        assert public.get("/review").status == public.get("/review/book/1").status == 404
