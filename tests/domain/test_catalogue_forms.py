import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.dates import is_undated, year_span
from olera_scrapy.domain.values import normalise

BOOKS = load_domain()


def read(**record):
    values = normalise(record, BOOKS)
    assert normalise(values, BOOKS) == values
    return values


@pytest.mark.parametrize(
    ("field", "text", "expected"),
    [
        ("title", "Emma [electronic resource] : a novel / Jane Austen.", "Emma : a novel"),
        ("title", "Either / Or / by Søren Kierkegaard", "Either / Or"),
        ("title", "Poems / T.S. Eliot", "Poems"),
        ("title", "Война и мир [Текст] / Л. Н. Толстой", "Война и мир"),
        ("title", "Emma /", "Emma"),
        ("title", "Emma.", "Emma"),
        ("publisher", "London : Dent ; New York : Dutton, c1985.", "Dent"),
        ("publisher", "Garden City, N.Y. : Doubleday & Co., 1950.", "Doubleday & Co."),
        ("publisher", "Berlin ; Springer, c2001.", "Springer"),
        ("publisher", "Cham : Springer", "Springer"),
        ("publisher", "Little, Brown and Company.", "Little, Brown and Company"),
        ("publisher", "[S.l. : s.n.], 1906", None),
        ("publisher", "Tōkyō : Iwanami, Shōwa 45 [1970]", "Iwanami"),
        ("publisher", "Stuttgart: Reclam 1986", "Reclam"),
        ("seller", "Elm Books.", "Elm Books"),
        ("pages", "xii, 254, [2] p., 16 p. of plates : ill. ; 24 cm", "254"),
        ("pages", "2 v. (xx, 1200 p.)", "1200"),
        ("pages", "245 [i.e. 254] p.", "254"),
        ("pages", "٣٢٠ صفحة", "320"),
        ("pages", "12 v. ; 24 x 17 cm", None),
        ("pages", "1 online resource", None),
        ("pages", "3 audio discs (3 hr., 20 min.)", None),
        ("published", "1402 [1982]", "1982"),
        ("published", "1383/2004", "2004"),
        ("published", 'תשס"ד 2004', "2004"),
        ("published", "2060 [2003]", "2003"),
        ("published", "2004, c1947", "2004"),
        ("published", "昭和四十五年", "1970"),
        ("published", "平成元年3月", "1989"),
        ("published", "民國93年", "2004"),
        ("published", "พ.ศ. 2547", "2004"),
        ("published", "٢٠٠٤", "2004"),
        ("published", "M.DCC.LXXIIII.", "1774"),
        ("published", "1906 [i.e. 1907]", "1907"),
        ("published", "1483", "1483"),
        ("published", "۱۳۸۳/۰۵/۱۲", None),
        ("published", "mix", None),
        ("published", "1200 BC", None),
        ("language", "sr-Latn-RS", "sr"),
        ("language", "wel", "cy"),
        ("language", "हिन्दी", "hi"),
        ("language", "Ukrainisch", "uk"),
        ("isbn", "SBN 441 17269 5", "9780441172696"),
        ("isbn", "978080442957390000", "9780804429573"),
        ("isbn", "441172695", None),
    ],
)
def test_a_catalogue_form_gives_the_value_or_none(field, text, expected):
    assert read(**{field: text}).get(field) == expected


@pytest.mark.parametrize(
    ("field", "text"),
    [
        ("title", "Either / Or"),
        ("title", "Oliver Twist / David Copperfield"),
        ("title", "Monsters, Inc."),
        ("title", "Made in the U.S.A."),
        ("title", "And then..."),
        ("title", "Eat. Sleep. Read."),
        ("publisher", "Del Rey / Ballantine Books"),
        ("publisher", "Star Trek: Pocket Books"),
        ("publisher", "Editions 1900"),
        ("language", "English, French"),
        ("language", "grc"),
    ],
)
def test_what_only_looks_like_a_catalogue_form_stays(field, text):
    assert read(**{field: text}) == {field: text}


def test_the_title_and_the_imprint_fill_only_what_the_record_lacks():
    title, imprint = "Iliad / by Homer ; translated by Bo Ek.", "London : Dent, 1906."
    book = {"title": "Iliad", "author": ["Homer"], "contributor": ["Bo Ek"], "publisher": "Dent"}
    assert read(title=title, publisher=imprint) == book | {"published": "1906"}
    given = read(title=title, publisher=imprint, author="Homer; Ek, Bo", published="1910")
    assert given == book | {"published": "1910"}


def test_the_records_author_shows_that_a_name_is_no_part_of_the_title():
    assert read(title="Emma / Jane Austen", author="Austen, J.")["title"] == "Emma"
    assert read(title="Emma / Jane Eyre", author="Austen, Jane")["title"] == "Emma / Jane Eyre"
    assert read(title="Emma / Austen", author="Austen, Jane")["title"] == "Emma"
    assert read(title="Emma / Jane and Tom", author="Austen, Jane")["title"] == "Emma / Jane and Tom"


def test_other_domains_keep_their_titles():
    assert (
        normalise({"title": "Cable / by the metre."}, load_domain("products"))["title"]
        == "Cable / by the metre."
    )


def test_a_year_beside_an_arabic_title_is_not_taken_for_a_medieval_one():
    assert read(title="مقدمة", published="1425") == {"title": "مقدمة"}


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("[187-?]", (1870, 1879)),
        ("19uu", (1900, 1999)),
        ("[between 1906 and 1912]", (1906, 1912)),
        ("1425 هـ", (2004, 2005)),
        ("1383 ش", (2004, 2005)),
        ('תשס"ד', (2003, 2004)),
        ("5764", (2003, 2004)),
    ],
)
def test_a_date_that_settles_no_year_is_left_out_but_has_a_span(text, span):
    assert read(published=text) == {}
    assert year_span(text) == span
    assert not is_undated(text)


def test_a_catalogue_may_say_that_there_is_no_date():
    assert all(map(is_undated, ["n.d.", "[s.a.]", "[o.J.]", "[date of publication not identified]"]))
