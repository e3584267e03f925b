"""What a domain's fields are called in labels, class names, links and markup."""

import re
from functools import cache, lru_cache

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import KEYWORD, LabelMatcher, Match, Words, label_words

_PLURAL = re.compile(r"(?<=\w) ?\((?:s|es|e?n|in|innen|i)\)", re.IGNORECASE)
_GENERAL_TYPES = frozenset({"product", "creativework", "productgroup", "individualproduct"})
# What programmers call things, by kind or role, whatever the domain.
_CODE_WORDS = {
    "name": ("name", "heading", "headline"),
    "creator": ("byline", "by", "contributor", "contrib", "creator"),
    "date": ("date", "year"),
    "image": ("img", "thumb", "cover"),
}


class FieldWords:
    def __init__(self, domain: Domain):
        self.domain = domain
        self.matcher = LabelMatcher(domain)
        fields = list(domain.sought.values())
        self._labels = {label_words(label): item.name for item in reversed(fields) for label in item.labels}
        self._labels.pop((), None)
        self._code = {
            "".join(words): name
            for words, name in self._labels.items()
            if len("".join(words)) > 3 and domain.fields[name].kind != "url"
        }
        self._endings = [item.name for item in fields if len(item.name) > 4]
        self._weak_code = {
            word: item.name
            for item in reversed(fields)
            for word in _CODE_WORDS.get(item.role or "", _CODE_WORDS.get(item.kind, ()))
        }
        self._markup = {name.lower(): item.name for item in reversed(fields) for name in item.markup}
        self._hints = {item.name: {label_words(hint) for hint in item.hints} for item in fields if item.hints}
        self._nouns = {label_words(noun) for noun in domain.nouns}
        self._long_nouns = tuple(noun[0] for noun in self._nouns if len(noun) == 1 and len(noun[0]) >= 8)
        self._types = {name.lower() for name in domain.types} | _GENERAL_TYPES
        self.takes_any_goods = "Product" in domain.types
        self.exact = lru_cache(8192)(self._exact)
        self.in_code = lru_cache(8192)(self._in_code)
        self.hinted = lru_cache(8192)(self._hinted)

    def label(self, text: str) -> Match | None:
        """The field that a label announces, even if it is worded a little differently."""
        return self.matcher.field(_PLURAL.sub("", text)) if len(text) <= 40 else None

    def is_prompt(self, text: str) -> bool:
        """Whether a search form might say it: "Search", "Advanced search", "ISBN or ISSN"."""
        match = self.matcher.concept(text) if len(text) <= 24 else None
        return match is not None and match.score >= (0.75 if match.name == KEYWORD else 0.9)

    def _exact(self, text: str) -> str | None:
        """The field of which `text` is a known label, word for word."""
        digits = "".join(filter(str.isdigit, text))
        return self._labels.get(label_words(_PLURAL.sub("", text))) if digits in ("", "10", "13") else None

    def _in_code(self, names: str) -> dict[str, float]:
        """The fields that class names, ids or the words of a link mention, and how surely."""
        found: dict[str, float] = {}
        for name in names.split():
            words = label_words(name)
            # The last word says what a thing is, so an "author-title" is a title. But not "author-name".
            phrases = [*_phrases(words, 2)]
            sure = [self._code[key] for phrase in phrases if (key := "".join(phrase)) in self._code]
            sure = sure or [
                key for key in self._endings for word in words if word.endswith(key) and word != f"sub{key}"
            ]
            weak = [self._weak_code[word] for word in words if word in self._weak_code]
            if sure and "sub" not in words:
                found[sure[-1]] = 1.0
            elif weak:
                found.setdefault(weak[-1], 0.5)
        return found

    def marked(self, properties: str) -> str | None:
        """The field of a schema.org, Open Graph, Dublin Core or COinS property."""
        for name in properties.lower().split():
            bare = (
                name.rpartition("/")[2].removeprefix("schema:").replace("dcterms", "dc").replace("dc:", "dc.")
            )
            if bare in self._markup:
                return self._markup[bare]
        return None

    def _hinted(self, value: str) -> dict[str, float]:
        """For each field whose hint words `value` holds, the share of its words that they make."""
        words = label_words(value[:120])
        phrases = set(_phrases(words, 3))
        return {
            name: min(1.0, sum(map(len, found)) / len(words))
            for name, hints in self._hints.items()
            if (found := hints & phrases)
        }

    def is_record_type(self, name: str) -> bool:
        """Whether things of this schema.org type may be the domain's records."""
        return name.lower() in self._types

    def names_domain(self, text: str) -> bool:
        """Whether it holds one of the domain's nouns, if only as the end of a compound."""
        words = label_words(text)
        return not self._nouns.isdisjoint(_phrases(words, 2)) or any(
            word.endswith(self._long_nouns) for word in words
        )


def _phrases(words: Words, longest: int) -> list[Words]:
    """Each run of up to `longest` words, by where it ends."""
    return [
        words[end - size : end]
        for end in range(1, len(words) + 1)
        for size in range(1, min(longest, end) + 1)
    ]


vocabulary_of = cache(FieldWords)
