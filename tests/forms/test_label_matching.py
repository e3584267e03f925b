import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.labels import LabelMatcher, Match

BOOKS = LabelMatcher(load_domain())


@pytest.mark.parametrize(
    ("concept", "labels"),
    [
        (
            "author",
            "Written by:|Verfasser|Écrit par|Autor(es)|Autore|Autoria|Schrijver|Автор|作者：|著者名で検索",
        ),
        (
            "title",
            "Name of book:|Buchtitel|TITRE|Título|Titolo|Nome do livro|Boektitel|Название|書名|タイトル",
        ),
        (
            "publisher",
            "Published By|Verlag|Editeur|Editorial|Casa editrice|Editora|Uitgever|Издательство|版元",
        ),
        ("isbn", "ISBN NO.:|ISBN-13|ISBN/ISSN|txtISBN"),
        ("year", "Publikationsjahr|Year from|Año de edición"),
        ("title", "Search by title|Title keywords|Words in the title"),
        ("author", "Autorenname|Autohr|Author (last name, first name)"),
        ("keyword", "Title or author|Titel / Stichwort|Titre, auteur, ISBN|书名、作者|Search"),
    ],
)
def test_labels_name_their_concept(concept, labels):
    assert {label: BOOKS.concept(label).name for label in labels.split("|")} == dict.fromkeys(
        labels.split("|"), concept
    )


@pytest.mark.parametrize(
    "labels",
    [
        "Bokens titel|Författarens namn|Förlag",
        "Teoksen nimi|Tekijän nimi|Kustantaja",
        "Antraštė|Autorius|Leidykla",
        "Název knihy|Autor|Nakladatel",
        "Назва|Автор(и)|Видавництво",
        "Cím|Szerző neve|Kiadó",
        "ΤΙΤΛΟΣ|Όνομα συγγραφέα|Εκδότης",
        "KİTAP ADI|Yazarı|Yayınevi",
        "العُنْوان|اسم المؤلف|دار النشر",
        "نام كتاب|نويسنده|ناشر",
        "שם הספר|מְחַבֵּר|מו״ל",
        "शीर्षक|लेखक का नाम|प्रकाशक",
        "শিরোনাম|লেখক|প্রকাশনী",
        "ค้นจากชื่อเรื่อง|ชื่อผู้เขียน|สํานักพิมพ์",
        "Nhan đề|Tên tác giả|Nhà xuất bản",
        "도서명|저자명으로 검색|출판사",
    ],
)
def test_title_author_and_publisher_are_known_in_many_scripts_and_spellings(labels):
    assert [BOOKS.concept(label).name for label in labels.split("|")] == ["title", "author", "publisher"]


def test_the_accent_of_a_very_short_word_counts():
    assert [BOOKS.concept(label).name for label in ("År", "Ár")] == ["year", "price"]
    assert BOOKS.concept("AR") is None


def test_no_built_in_label_means_another_concept_in_another_language():
    for concept in load_domain().concepts.values():
        assert {BOOKS.concept(label).name for label in concept.labels} == {concept.name}


@pytest.mark.parametrize(
    "label", ["Sort by", "Branch", "Editor", "Edition", "Subtitle", "Undertitel", "Any", "", "title " * 100]
)
def test_other_labels_name_no_concept(label):
    assert BOOKS.concept(label) is None


def test_a_known_label_scores_above_one_that_only_holds_it():
    assert BOOKS.concept("Author").score == 1 > BOOKS.concept("Main author").score


def test_page_labels_name_fields_but_sentences_do_not():
    names = [BOOKS.field(label).name for label in ("Our Price:", "by", "Published", "Published by", "isbn13")]
    assert names == ["price", "author", "published", "publisher", "isbn"]
    assert BOOKS.field("Other books by this author") is None
    assert BOOKS.field("Sort by") is None


def test_learned_labels_are_matched_too():
    matcher = LabelMatcher(load_domain(), {"Penned by": "author", "Colour": "no such concept"})
    assert matcher.concept("PENNED BY:") == Match("author", 1)
    assert matcher.field("Penned by").name == "author"
    assert matcher.concept("Colour") is None
    assert BOOKS.concept("Penned by") is None


def test_a_domain_file_adds_a_language(tmp_path):
    path = tmp_path / "swahili.toml"
    path.write_text('extends = "books"\n[concepts.publisher]\nlabels.sw = ["mchapishaji"]\n', "utf-8")
    matcher = LabelMatcher(load_domain(str(path)))
    assert matcher.concept("Mchapishaji:").name == matcher.concept("Verlag").name == "publisher"
