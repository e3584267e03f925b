from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.domain import load_domain
from olera_scrapy.integrate.fusion import fuse

BOOKS = load_domain()


def fused(field, *values):
    result = fuse([(f"s{n}", {field: value}) for n, value in enumerate(values)], BOOKS)
    return result.values[field], result.sources[field]


def test_the_value_that_most_sites_give_wins_and_names_them():
    assert fused("pages", "320", "302", "320") == ("320", ["s0", "s2"])


def test_a_site_has_one_vote_however_many_offers_it_has():
    claims = [("loud", {"pages": "1"})] * 5 + [("a", {"pages": "320"}), ("b", {"pages": "320"})]
    assert fuse(claims, BOOKS).values == {"pages": "320"}


def test_a_shorter_value_backs_the_fuller_one():
    assert fused("title", "SALT", "Salt", "Salt: A History") == ("Salt: A History", ["s0", "s1", "s2"])
    assert fused("published", "2004", "2004-03-01", "2005")[0] == "2004-03-01"


def test_one_site_cannot_add_to_a_title_that_many_agree_on():
    assert fused("title", *["Salt"] * 4, "Salt - signed, like new")[0] == "Salt"


def test_a_co_author_survives_a_majority_of_lists_that_end_early():
    short, whole = [["Ann Lee"]] * 6, [["Ann B. Lee", "Bo Ek"], ["A. Lee", "BO EK"]]
    assert fused("author", *short, *whole)[0] == ["Ann Lee", "Bo Ek"]


def test_a_stranger_and_a_garbled_name_are_outvoted():
    right = [["Ann Lee", "Bo Ek"]] * 3
    people, sources = fused("author", *right, ["Ann Lee", "Cy Day"], ["Ann Lee Bo Ek"], ["Unknown"])
    assert people == ["Ann Lee", "Bo Ek"]
    assert {"s0", "s1", "s2"} <= set(sources)
    assert "s3" not in sources


def test_relatives_who_write_together_stay_two_people():
    both = ["H. M. Lee", "P. J. Lee"]
    assert fused("author", both, both, ["Lee"], ["H. M. Lee"])[0] == both


def test_offers_are_not_fused():
    assert fuse([("a", {"title": "Salt", "price": "1.00", "shelf": "3"})], BOOKS).values == {"title": "Salt"}


NAMES = st.sampled_from(["Ann Lee", "A. Lee", "Lee", "Bo Ek", "Ek Bo", "Cy Day", "Various"])
RECORDS = st.fixed_dictionaries(
    {
        "title": st.sampled_from(["Salt", "SALT", "Salt: A History", "Sand", "?"]),
        "author": st.lists(NAMES, min_size=1, max_size=3, unique=True),
        "subject": st.lists(st.sampled_from(["Sea", "sea", "Trade"]), min_size=1, unique=True),
    }
)


@given(st.lists(st.tuples(st.sampled_from("abcd"), RECORDS), min_size=1, max_size=6), st.data())
def test_the_order_of_the_claims_does_not_matter(claims, data):
    assert fuse(claims, BOOKS) == fuse(data.draw(st.permutations(claims)), BOOKS)


def test_names_that_were_run_together_or_cut_back_the_people_in_them():
    both = ["Anna Leeds", "Bodil Ekman"]
    assert fused("author", both, ["Anna Leeds"], ["Anna Leeds Bodil Ekman"])[0] == both
    assert fused("author", both, ["Anna Leeds"], ["Anna Leeds", "Ekma"])[0] == both


def test_spellings_of_one_name_are_not_taken_for_two_people_in_it():
    assert len(fused("author", ["Mark Jason Dominus"], ["Mark Jason"], ["Mark Dominus"])[0]) == 1


def test_an_institution_in_one_credit_needs_a_majority():
    assert fused("author", ["Ann Lee"], ["A. Lee"], ["Ann Lee", "Harbour University"])[0] == ["Ann Lee"]
