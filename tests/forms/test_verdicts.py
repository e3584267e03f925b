import pytest

from olera_scrapy import Page, find_forms
from olera_scrapy.errors import InputError

BOOK = "Title <input name=title> Author <input name=author>"
PAGE_WIDE = "<form method=post><input type=hidden name=__VIEWSTATE><input name=search><button>Search</button>"


def read(html):
    return find_forms(Page(html, "http://shop.test/page"))[0]


@pytest.mark.parametrize(
    "html",
    [
        "<form><input type=search name=x></form>",
        "<form action=/ ><input name=s><button>OK</button></form>",
        "<form method=post><input name=x><input type=image src=/img/btn_search.gif></form>",
        "<form method=post action=/index.php?do=search><input name=x><input type=submit value=Absenden></form>",
        f"<form method=post action=/opac>{BOOK}<button>Go</button></form>",
        f"<h2>Advanced search</h2><form method=post>{BOOK}<input type=submit></form>",
        f"<form>{BOOK}<input type=submit></form>",
        f"{PAGE_WIDE} E-mail <input name=m><input type=password name=p><button>Log in</button></form>",
        f"<title>Search or suggest</title><form method=post action=/find>{BOOK}<button>Vlorn</button></form>",
        "<form method=post role=search>Zorv <input name=a> Mulg <input name=b><button>Vlorn</button></form>",
        f"<form method=post>{BOOK} Comments <input name=comments><button>Search</button></form>",
        "<form method=post><select name=a><option>Art<option>Law</select><button>Поиск</button></form>",
        f"<form method=post>{BOOK}<button name=a>Save this search</button><button name=b>Search</button></form>",
    ],
)
def test_search_forms_are_accepted(html):
    assert read(html).is_search


@pytest.mark.parametrize(
    ("html", "reason"),
    [
        ("<form action=/search><input name=q><input type=password name=p></form>", "password"),
        ("<form><input name=addr placeholder='Your e-mail'><button>Go</button></form>", "Your e-mail"),
        ("<form><input name=x value='you@example.org'><button>OK</button></form>", "asks for"),
        ("<form method=post><input name=qty value=1><button>In den Warenkorb</button></form>", "Warenkorb"),
        ("<form>Subject <input name=subject><textarea name=t></textarea></form>", "message"),
        (f"<form method=post>{BOOK}<button>Send request</button></form>", "Send request"),
        (f"<form action=/wanted>{BOOK}<button>Go</button></form>", "wanted"),
        (f"<form action=mailto:a@shop.test>{BOOK}</form>", "e-mail"),
        (f"<form method=post>{BOOK}<input type=submit></form>", "too little"),
        (f"<form method=post>{BOOK} Keywords <input name=keywords><input type=submit></form>", "too little"),
        (f"<h2>Can't find it?</h2><form method=post>{BOOK}<input type=submit></form>", "too little"),
        (f"<h2>Anschaffungsvorschlag</h2><form>{BOOK}<input type=submit></form>", "vorschlag"),
        (f"<h2>Suggest a purchase</h2><form>{BOOK} How did you find it? <input name=x></form>", "Suggest"),
        (f"<form method=post>{BOOK} E-mail <input name=m><button>Find it for me</button></form>", "E-mail"),
        (f"<form method=post>{BOOK}<button>Request a search</button></form>", "Request a search"),
        (
            f"<form method=post action=/search>{BOOK}<button>Suchauftrag speichern</button></form>",
            "Suchauftrag",
        ),
        (f"<form method=post>{BOOK}<button>提交荐购</button></form>", "荐购"),
        ("<form method=post id=query><textarea name=q></textarea><button>Execute</button></form>", "command"),
        ("<form action=/query><textarea name=sql></textarea><button>Query</button></form>", "command"),
        (f"<form method=post action=/search/suggest>{BOOK}<input type=submit></form>", "suggest"),
        (
            f"<form method=post id=search>{BOOK}<input type=hidden name=op value=add_confirm></form>",
            "add_confirm",
        ),
        (f"<h2>Request a book</h2><form method=post>{BOOK}<button>Find it</button></form>", "Request a book"),
        (f"<title>Inköpsförslag</title><h2>Steg 1</h2><form>{BOOK}<button>OK</button></form>", "förslag"),
        (f"<form method=post action=/search>{BOOK} Sukunimi <input name=n></form>", "Sukunimi"),
        ("<form method=post action=/opac>Title* <input name=a> Author* <input name=b><button>Go", "requires"),
        ("<form action=/x>Title <input name=a required> Zorv <input name=b required></form>", "too little"),
        ("<form action=/x>Zorv <input name=a><button>Vlorn</button></form>", "too little"),
        (
            "<form>Language <select name=l><option>Dansk<option>Norsk</select><button>Go</button>",
            "too little",
        ),
        (f"{PAGE_WIDE}<input type=password name=p><input type=password name=again></form>", "password"),
        ("<form action=/search><select name=sort><option>Title<option>Author</select></form>", "nothing"),
    ],
)
def test_other_forms_are_refused_with_the_reason_and_cannot_be_sent(html, reason):
    form = read(html)
    assert not form.is_search
    assert reason in " ".join(form.reasons)
    with pytest.raises(InputError, match="no search form"):
        form.submission({})


def test_a_search_form_among_a_hundred_baskets_is_found():
    basket = "<form method=post action=/do><input name=x><button>Add to basket</button></form>"
    finder = "<form method=post action=/do><input name=x><button>Search</button></form>"
    forms = find_forms(Page(basket * 100 + finder, "http://shop.test/"))
    assert [form.index for form in forms if form.is_search] == [100]


def test_a_form_with_too_many_controls_is_refused_and_the_others_are_read():
    huge = f"<form action=/search><input name=q>{'<input type=hidden name=a>' * 5000}</form>"
    first, second = find_forms(Page(f"{huge}<form><input type=search name=q></form>"))
    assert (first.is_search, second.is_search) == (False, True)
    assert first.reasons == ("it has 5,001 controls, and at most 5,000 are read",)


def test_signing_in_keeps_the_token_and_hides_the_password_from_repr():
    form = read(
        "<form method=post action=/session><input type=hidden name=csrf value=t>"
        "<input name=u><input type=password name=p>"
        "<input type=submit name=new value=Register><input type=submit name=in value='Log in'></form>"
    )
    request = form.sign_in("ann", "s3cret &")
    assert form.is_login
    assert request.body == b"csrf=t&u=ann&p=s3cret+%26&in=Log+in"
    assert "s3cret" not in repr(request)


@pytest.mark.parametrize(
    "inside",
    [
        "<input name=u><input type=password name=p><input type=password name=again>",
        "<input name=u><input type=password name=p><button>Create account</button>",
        "<input name=u><input type=password name=p autocomplete=new-password>",
        "<input name=u><input name=mail><input type=password name=p><button>OK</button>",
    ],
)
def test_the_password_is_not_given_to_a_registration(inside):
    form = read(f"<form method=post>{inside}</form>")
    assert not form.is_login
    with pytest.raises(InputError, match="no login form"):
        form.sign_in("ann", "s3cret")


def test_the_password_is_never_put_in_a_url():
    with pytest.raises(InputError, match="in the URL") as caught:
        read("<form><input name=u><input type=password name=p></form>").sign_in("ann", "s3cret")
    assert "s3cret" not in str(caught.value)


def test_a_form_after_the_end_of_the_document_is_read():
    form = read(f"<html><body><h1>Hello</h1></body></html><form action=/search>{BOOK}</form>")
    assert form.submission({"author": "eco"}).url == "http://shop.test/search?title=&author=eco"
