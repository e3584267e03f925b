"""What the made-up sites show."""

import random
from collections.abc import Sequence
from html import escape

from stdnum import ean, isbn

from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.text import as_list
from training.labelled import Site

# What stands beside the fields, with its label, and whether it is never shown without that.
DISTRACTIONS = {
    "town": ("Location", False),
    "button": ("", False),
    "shelf": ("Shelf mark", False),
    "rating": ("Rating", False),
    "number": ("Copies", False),
    "remark": ("Condition", False),
    "series": ("Series", True),
    "seller": ("Sold by", True),
    "translator": ("Translated by", True),
    "entered": ("Last updated", True),
    "weight": ("Weight", False),
    "room": ("Location", False),
    "department": ("", False),
    "struck price": ("", False),
    "list price": ("List price", True),
    "saving price": ("You save", True),
    "postage price": ("Shipping", True),
    "used price": ("Used from", True),
}
_TOWNS = (
    "London",
    "New York",
    "Berlin",
    "München",
    "Paris",
    "Little Rock",
    "Bad Honnef",
    "Ann Arbor",
    "Upper Hall",
)
_WORDS = (
    "the story of a family that leaves its farm and learns what the city has in store for those who wait "
    "with new chapters on every part of the subject from first steps to advanced work in one volume"
).split()
_STATES = ("In stock", "In stock", "Out of stock", "Usually ships in 2 days", "Available", "Pre-order")
_SUBJECTS = ("Fiction", "History", "Travel", "Science", "Poetry", "Cooking", "Crime", "Art")
_ROOMS = ("Upper Hall", "Basement", "Annex", "Window", "Westgate", "Town House", "Gallery", "Store Room")
_DEPARTMENTS = ("Top seller", "Staff pick", "New in", "Bargain", "Signed copy", "Gift idea")
_MENU = (
    "Home",
    "New arrivals",
    "Special offers",
    "About us",
    "My account",
    "Gift cards",
    "Opening hours",
    "Help",
)


class Values:
    def __init__(self, draw: random.Random, real: Sequence[Site], *, is_library: bool = False):
        self.draw = draw
        records = [
            record for site in real if site.domain.name == "books" for page in site.records for record in page
        ]
        self._real = {
            name: sorted({value for record in records for value in as_list(record.get(name))})
            for name in ("title", "author", "publisher")
        }
        self.is_library = is_library
        people = (it for it in self._real["author"] if len(it) < 28 and " and " not in it and ";" not in it)
        self._real["author"] = [it for it in people if it.count(",") == is_library] or self._real["author"]
        self._money = draw.choice(("${}", "${}", "£{}", "{} €", "EUR {}", "{}"))
        self._day = draw.choice(("{y}", "{y}", "{y}", "March {d}, {y}", "{y}-03-{d}", "{d}.03.{y}"))
        self._dearer, self._is_terse = draw.choice((1.1, 1.25, 1.25, 2, 4)), draw.random() < 0.15
        self._most_people = draw.choice((1, 1, 3) if is_library else (1, 3, 3))
        self._day = "{y}" if is_library else self._day
        self._button = draw.choice(
            ("Add to Cart", "More Details", "Reserve", "Buy Now", "Read more about it")
        )
        menu = "".join(
            f'<li><a href="/{at}">{it}</a>' for at, it in enumerate(draw.sample(_MENU, draw.randrange(3, 9)))
        )
        around = draw.choice(("nav", "div"))
        self.header = (
            f'<{around}><ul>{menu}</ul></{around}><form><input name="q"><button>Search</button></form>'
        )
        owner = draw.choice((self.person(), self._one("publisher"), "us"))
        around = draw.choice(("footer", "div"))
        self.footer = f"<{around}><p>© 2021 <span>{escape(owner)}</span></p><p>Postage $3.50</p></{around}>"

    def _one(self, name: str) -> str:
        return self.draw.choice(self._real[name])

    def person(self) -> str:
        return self._one("author")

    def word(self) -> str:
        """Of no language."""
        syllables = (
            self.draw.choice("kmtvzj") + self.draw.choice("uoi") for _ in range(self.draw.randrange(3, 5))
        )
        return "".join(syllables).title()

    def text(self, least: int, most: int) -> str:
        return " ".join(self.draw.choices(_WORDS, k=self.draw.randrange(least, most))).capitalize()

    def date(self) -> str:
        return self._day.format(y=self.draw.randrange(1950, 2025), d=self.draw.randrange(10, 29))

    def site_name(self, domain: Domain) -> str:
        return f"{self.draw.choice(_TOWNS)} {self.draw.choice(domain.nouns[:9] or (domain.plural,)).title()}"

    def thing(self, domain: Domain) -> Record:
        draw = self.draw
        price = draw.randrange(300, 6000) / 100
        amounts = {
            "price": price,
            "struck price": price * self._dearer,
            "list price": price * self._dearer,
            "saving price": price * 0.25,
            "postage price": 3.5,
            "used price": price * 0.6,
        }
        return {field.name: self._value(field) for field in domain.fields.values()} | {
            **{name: self._money.format(f"{amount:.2f}") for name, amount in amounts.items()},
            "town": draw.choice(_TOWNS),
            "button": self._button,
            "shelf": f"{self.word()[:3]} {draw.randrange(900)}",
            "rating": f"{draw.randrange(10, 50) / 10} stars",
            "number": str(draw.randrange(1, 400)),
            "remark": draw.choice(("Very Good", "Like New", "Ex Library", "On loan", "Main Branch")),
            "series": self._one("title")[:30],
            "seller": draw.choice((self.person(), f"{self.word()} Books")),
            "translator": self.person(),
            "entered": self.date(),
            "room": draw.choice(_ROOMS),
            "department": draw.choice(_DEPARTMENTS),
            "weight": f"{draw.randrange(20, 300) / 100:.2f} kg",
        }

    def _value(self, field: Field) -> str | list[str]:
        draw = self.draw
        digits = f"978{draw.randrange(10**9):09}"
        if field.name == "title" and self._is_terse:
            return max(self._one("title").split()[:2], key=len).strip(":,").title()
        if field.name in ("title", "publisher"):
            return self._one(field.name)
        return {
            "people": [self.person() for _ in range(min(self._most_people, draw.choice((1, 1, 1, 2, 3))))],
            "isbn": digits + ean.calc_check_digit(digits),
            "code": f"{self.word()[:2].upper()}{draw.choice('- ')}{draw.randrange(1000, 99999)}",
            "date": self.date(),
            "count": str(draw.randrange(60, 900)),
            "currency": "EUR",
            "availability": draw.choice(_STATES),
            "language": draw.choice(("English", "English", "German", "French")),
            "texts": draw.choice(_SUBJECTS),
            "prose": self.text(18, 70) + ".",
        }.get(field.kind) or (draw.choice(field.hints[:6]).title() if field.hints else self.word())

    def tabs(self, domain: Domain) -> str:
        """Links that read like labels or values."""
        wording = [it for field in domain.fields.values() for it in (*field.labels[:1], *field.hints[:3])]
        chosen = self.draw.sample([*wording, "English", "Available now"], 4)
        return (
            "<div>" + " ".join(f'<a href="#{at}">{it.title()}</a>' for at, it in enumerate(chosen)) + "</div>"
        )

    def notice(self) -> str:
        return f"<p>{self.text(20, 60)}.</p>"

    def reviews(self) -> str:
        named, byline = self.draw.choice((' class="review"', "")), self.draw.choice(("by ", ""))
        return "".join(
            f'<div{named}><h4>{self.text(2, 5)}</h4>{byline}<span class="author">{escape(self.person())}</span>'
            f"<p>May {at + 1}, 2021</p><p>{self.text(8, 30)}.</p></div>"
            for at in range(self.draw.choice((3, 4) if not named else (1, 2, 4)))
        )

    def post(self, number: int, extras: Sequence[str], *, alone: bool) -> str:
        phone = f"030{self.draw.randrange(10**6):06}"
        phone_digits = f"978{phone}{ean.calc_check_digit(f'978{phone}')}"
        shown = {
            "by": f"by {escape(self.person())}",
            "date": f"May {number + 1}, 2021",
            "blurb": self.text(12, 40),
            "price": f"${number + 8}.50",
            "phone": f"Call {phone}{isbn.to_isbn10(phone_digits)[-1]}" * alone,
        }
        name = self.text(3, 8)
        heading = f"<h1>{name}</h1>" if alone else f'<h2><a href="/post/{number}">{name}</a></h2>'
        return f"<article>{heading}{''.join(f'<p>{shown[it]}</p>' for it in dict.fromkeys(extras))}</article>"

    def form(self, domain: Domain) -> str:
        draw = self.draw
        asked = draw.sample([it for it in domain.concepts.values() if it.labels], draw.randrange(5))
        hints = ("", "", self.text(1, 4), "English", "Large Press Only", self.person())
        boxes = (f"<p>{it.labels[0].title()}: <input name=x> {draw.choice(hints)}" for it in asked)
        heading = draw.choice(
            ("Find it in our stock", "Advanced search", "Sorry, nothing was found", "Welcome")
        )
        return f"<h1>{heading}</h1><p>{self.text(5, 20)}.</p><form>{''.join(boxes)}</form>"
