"""A search form as the query planner sees it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Dimension:
    """What a query can fix: a box, a box under one choice of its scope select, or a finite field."""

    name: str
    """Unique in its form, and the key of a query's value."""
    concept: str | None
    """None for an unknown box, or a finite field that may still split the stock, such as a branch."""
    choices: tuple[str, ...] = ()
    """The values of a finite field, without its "any" choice. Empty for a free box."""
    choice_labels: tuple[str, ...] = ()
    required: bool = False
    control: str = ""
    """Dimensions with the same non-empty control share one box, so a query can use only one of them."""
    bound: str | None = None
    """"from" or "to", for one end of a range."""
    depends_on: str | None = None
    """The dimension whose value decides this one's choices."""
    min_length: int = 0
    is_unknown: bool = False
    """A box whose label is not understood, so that only its answers can tell. A concept is then a guess."""
    is_idle: bool = False
    """Such a box that was tried, and searches nothing that the records show."""
