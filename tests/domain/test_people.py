import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.people import life_dates
from olera_scrapy.domain.values import normalise

BOOKS = load_domain()


@pytest.mark.parametrize(
    ("credit", "people"),
    [
        ("Aho A.V., Ullman J.D.", "A.V. Aho|J.D. Ullman"),
        ("Smith MD, van der Berg JH, García López A, et al.", "M.D. Smith|J.H. van der Berg|A. García López"),
        ("Иванов И.И., Петров П. П.", "И.И. Иванов|П. П. Петров"),
        ("Service, Robert W.", "Robert W. Service"),
        ("Abelson H., Sussman G.J., Julie Sussman", "H. Abelson|G.J. Sussman|Julie Sussman"),
        ("Smith, John, of Glasgow", "John Smith"),
        ("Pardo Bazán, Emilia, condesa de, 1852-1921", "Emilia Pardo Bazán"),
        ("Cicero, Marcus Tullius", "Marcus Tullius Cicero"),
        ("Malcolm X", "Malcolm X"),
        ("Vargas Llosa, Jorge Mario Pedro (1936-2025)", "Jorge Mario Pedro Vargas Llosa"),
        ("Sánchez Ferlosio, Rafael Jesús", "Rafael Jesús Sánchez Ferlosio"),
        ("Martín Gaite, Carmen", "Carmen Martín Gaite"),
        ("Zadie Smith, Henry James", "Zadie Smith|Henry James"),
        ("Scott, Walter, Sir", "Walter Scott"),
        ("Byron, George Gordon Byron, Baron, 1788-1824", "George Gordon Byron"),
        ("Victoria, Queen of Great Britain and Ireland, 1819-1901", "Victoria"),
        ("Augustine, of Hippo, Saint, 354-430", "Augustine of Hippo"),
        ("Thomas, Aquinas, Saint, 1225?-1274", "Thomas Aquinas"),
        ("More, Thomas, Saint", "Thomas More"),
        ("Ellington, Duke, 1899-1974", "Duke Ellington"),
        ("Lee, Ann, King, Stephen", "Ann Lee|Stephen King"),
        ("Ovid, 43 B.C.-17 A.D. or 18 A.D.", "Ovid"),
        ("Malory, Thomas, Sir, active 15th century", "Thomas Malory"),
        ("Hugo, Victor (1802-1885). Auteur du texte", "Victor Hugo"),
        ("Tolkien, J. R. R. (John Ronald Reuel), 1892-1973", "J. R. R. Tolkien"),
        ("村上, 春樹, 1949-", "村上 春樹"),
        ("Department of Health, Education, and Welfare", "Department of Health, Education, and Welfare"),
        ("Library of Congress, Ann Lee", "Library of Congress|Ann Lee"),
        ("Studio 54, Ann Lee", "Studio 54|Ann Lee"),
        ("Lee, Ann B. Holm, Peter Van Dam, Bo", "Ann B. Lee|Peter Holm|Bo Van Dam"),
        ("Ann B. Lee Peter Holm", "Ann B. Lee|Peter Holm"),
        ("Lee- Ann/ Holm- Peter; etc.", "Ann Lee|Peter Holm"),
        ("Aho, Sethi & Ullman", "Aho|Sethi|Ullman"),
        ("Editor-Ann Lee", "Ann Lee"),
        ("Read, Herbert; Tran, Ly", "Herbert Read|Ly Tran"),
        ("written and illustrated by Ann Lee", "Ann Lee"),
        ("Lee, Ann, editor, translator", "Ann Lee"),
        ("Ann Lee (Author), Ann Lee (Illustrator)", "Ann Lee"),
    ],
)
def test_a_credit_gives_its_people_and_no_others(credit, people):
    expected = {"author": people.split("|")}
    assert normalise({"author": credit}, BOOKS) == expected
    assert normalise(expected, BOOKS) == expected


@pytest.mark.parametrize(
    "credit",
    [
        "Ann Lee, Bo Ek (Translator)",
        "Lee, Ann/ Ek, Bo (ILT)",
        "Lee, Ann; Ek, Bo, tr.",
        "Lee, Ann, author.; Ek, Bo, 1932- illustrator.",
        "Ann Lee (translated by Bo Ek)",
        "edited by Ann Lee ... [and others]; translated by Bo Ek",
        "Ann Lee, translated from the Swedish with an introduction and notes by Bo Ek",
        "By: Ann Lee, Narrated by: Bo Ek",
        "Ann Lee. Aus dem Englischen von Bo Ek",
        "Lee, Ann [Verfasser]; Ek, Bo [Übersetzer]",
        "Ann Lee ; traduit de l'anglais par Bo Ek",
        "Ann Lee 著、Bo Ek 訳",
    ],
)
def test_one_who_only_helped_is_a_contributor(credit):
    assert normalise({"author": credit}, BOOKS) == {"author": ["Ann Lee"], "contributor": ["Bo Ek"]}


def test_contributors_add_to_those_of_their_own_column():
    record = {"author": "Homer; Ann Lee and Bo Ek, translators", "contributor": "Day, Cy"}
    assert normalise(record, BOOKS) == {"author": ["Homer"], "contributor": ["Cy Day", "Ann Lee", "Bo Ek"]}


def test_in_a_domain_without_contributors_nobody_is_lost():
    values = normalise({"director": "Ann Lee, Bo Ek (Narrator)"}, load_domain("films"))
    assert values == {"director": ["Ann Lee", "Bo Ek"]}


@pytest.mark.parametrize(
    ("dates", "life"),
    [
        ("1819-1880.", (1819, 1880)),
        ("1819-80", (1819, 1880)),
        ("b. 1950", (1950, None)),
        ("1950-", (1950, None)),
        ("d. 1400", (None, 1400)),
        ("ca. 428-347 B.C.", (-428, -347)),
        ("43 B.C.-17 A.D.", (-43, 17)),
        ("fl. 1850-1870", None),
    ],
)
def test_life_dates_are_known_by_the_name(dates, life):
    assert life_dates([f"Ek, Bo; Lee, Ann, {dates}"]) == ({"Ann Lee": life} if life else {})
