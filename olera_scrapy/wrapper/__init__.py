"""OLERA: rules that are learned from an example by string alignment, and the records that they extract."""

from olera_scrapy.wrapper.enclosing import block_by_css, block_by_text
from olera_scrapy.wrapper.encoding import encodings, register_encoding
from olera_scrapy.wrapper.extractor import Extraction, Extractor, Profile
from olera_scrapy.wrapper.learning import Example, learn_extractor
from olera_scrapy.wrapper.rule import FormHint, Rule
from olera_scrapy.wrapper.rule_reader import load_rule, parse_rule
from olera_scrapy.wrapper.sheets import Cell, Heading, Row, Sheet, spreadsheet
from olera_scrapy.wrapper.workbench import Workbench

__all__ = [
    "Cell",
    "Example",
    "Extraction",
    "Extractor",
    "FormHint",
    "Heading",
    "Profile",
    "Row",
    "Rule",
    "Sheet",
    "Workbench",
    "block_by_css",
    "block_by_text",
    "encodings",
    "learn_extractor",
    "load_rule",
    "parse_rule",
    "register_encoding",
    "spreadsheet",
]
