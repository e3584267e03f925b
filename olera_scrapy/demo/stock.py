"""The demo's books. The works are real; their editions, ISBNs and prices are made up."""

from dataclasses import dataclass
from importlib import resources

from stdnum import ean, isbn

PUBLISHERS = ("Lantern Press", "Harbour Books", "Old Mill Editions", "Quarto House", "Fernleaf Classics")


@dataclass(frozen=True)
class StockItem:
    number: int
    title: str
    authors: tuple[str, ...]

    @property
    def isbn(self) -> str:
        digits = f"97800000{self.number * 37 + 1000:04}"
        return digits + str(ean.calc_check_digit(digits))

    @property
    def isbn10(self) -> str:
        return str(isbn.to_isbn10(self.isbn))

    @property
    def publisher(self) -> str:
        return PUBLISHERS[self.number * 7 % 11 % len(PUBLISHERS)]

    @property
    def year(self) -> int:
        return 1990 + self.number * 13 % 34

    def price(self, shop: int) -> str:
        return f"{5 + (self.number * 11 + shop * 3) % 14}.{('50', '99', '25')[(self.number + shop) % 3]}"


def read_stock() -> list[StockItem]:
    lines = (resources.files(__package__) / "stock.tsv").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return [
        StockItem(number, title, tuple(people.split("; "))) for number, (title, people) in enumerate(rows)
    ]
