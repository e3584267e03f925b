"""Search forms: what they ask, what a browser would send, and how their results are paged."""

from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.forms.form import Form
from olera_scrapy.forms.links import form_links, is_harmful_link
from olera_scrapy.forms.outcome import is_blocked, page_outcome
from olera_scrapy.forms.page_size import find_larger_page
from olera_scrapy.forms.paging import find_next_page
from olera_scrapy.forms.reader import find_forms
from olera_scrapy.forms.submission import Submission
from olera_scrapy.forms.totals import shown_total

__all__ = [
    "Dimension",
    "Form",
    "Submission",
    "find_forms",
    "find_larger_page",
    "find_next_page",
    "form_links",
    "is_blocked",
    "is_harmful_link",
    "page_outcome",
    "shown_total",
]
