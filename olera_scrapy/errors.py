"""The errors that a user can cause. Each message says what is wrong, where, and what to do."""


class OleraError(Exception):
    """Base of all errors that the command line shows without a traceback."""


class InputError(OleraError):
    """A file, URL, option or setting cannot be used."""


class UnreadableError(InputError):
    """A document is not the JSON or XML that it should be, or is refused as harmful."""


class LimitError(OleraError):
    """A page or a rule is past one of the stated limits."""


class RuleError(OleraError):
    """A rule file cannot be read or written."""


class LearnError(OleraError):
    """No rule can be learned from these pages. The advice is for whoever is teaching; a crawl logs only the cause."""

    def __init__(self, cause: str, advice: str = ""):
        super().__init__(f"{cause} {advice}".strip())
        self.cause, self.advice = cause, advice


class StoreError(OleraError):
    """The database cannot be opened or written."""
