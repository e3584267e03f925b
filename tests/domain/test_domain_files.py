import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.errors import InputError

NAMED = '[fields.label]\nrole = "name"\n'


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_domain_file_is_read_as_editors_save_it(tmp_path, encoding, line_end):
    text = f'plural = "rosés"\n{NAMED}'.replace("\n", line_end)
    (path := tmp_path / "wines.toml").write_bytes(text.encode(encoding))
    assert load_domain(str(path)).plural == "rosés"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", 'no field has role = "name"'),
        ("# rosé", "not UTF-8 at byte 5"),
        ("name = wines", "is not TOML"),
        ("a = " + "[" * 5000 + "]" * 5000, "nests too deeply"),
        ("nouns" + ".a" * 900 + f' = "x"\n{NAMED}', "nests too deeply"),
        (f'name = ["a"]\n{NAMED}', "`name` must be one text"),
        ('extends = "../books"', "Name a built-in domain"),
        (f"{NAMED}[concept.label]", "Write `concepts`"),
        ('fields = ["label"]', "holds no tables"),
        (f'{NAMED}lables = ["x"]', "has the key 'lables'"),
        (f'{NAMED}kind = "price"', "is no price"),
        (f'{NAMED}[fields."a\\nb"]', "Rename it"),
        (f"{NAMED}labels = [1]", "Put it in quotes"),
        (f'{NAMED}[concepts.a]\nfields = ["b"]', "Add that field"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_malformed_domain_file_gets_one_line(tmp_path, content, message):
    (path := tmp_path / "wines.toml").write_bytes(content.encode("cp1252"))
    with pytest.raises(InputError, match=message) as refusal:
        load_domain(str(path))
    assert str(refusal.value).startswith(str(path))
    assert "\n" not in str(refusal.value)


def test_a_domain_without_concepts_matches_no_label_of_a_form(tmp_path):
    (path := tmp_path / "wines.toml").write_text(NAMED)
    assert LabelMatcher(load_domain(str(path))).concept("Name of the wine") is None
