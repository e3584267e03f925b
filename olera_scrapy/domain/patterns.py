"""Patterns that cost nothing until they are used. Those for rare forms would take longer to compile than a start."""

import re
from typing import cast


class _Late:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self.pattern), name)
        setattr(self, name, found)
        return found


def late(pattern: str) -> re.Pattern[str]:
    """Like `re.compile`. Only its methods can be used: it is no argument for the functions of `re`."""
    return cast("re.Pattern[str]", _Late(pattern))
