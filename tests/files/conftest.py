import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.files import read_listings


@pytest.fixture
def read(tmp_path):
    """Gives the values of each listing in a file with this content, and the warnings without the file's path."""

    def listings(content, domain="books", **options):
        path, warnings = tmp_path / "file.dat", []
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        values = [
            each.values for each in read_listings(path, load_domain(domain), warnings.append, **options)
        ]
        return values, [text.replace(str(path), "").removeprefix(", ") for text in warnings]

    return listings
