"""OLERA: rules that are learned from an example by string alignment, and the records that they extract."""

from olera_scrapy.wrapper.encoding import encodings, register_encoding
from olera_scrapy.wrapper.extract.extractor import Extractor, by_signatures
from olera_scrapy.wrapper.extraction import Extraction, Profile, RecordExtractor, offers_of
from olera_scrapy.wrapper.learn.learner import Example, learn_extractor
from olera_scrapy.wrapper.paths.extractor import (
    LearnedExtractor,
    PathExtractor,
    offer_reader,
    parts_of,
    reads_data,
    record_objects,
    with_paths,
)
from olera_scrapy.wrapper.rule import FormHint, Rule, load_rule, parse_rule
from olera_scrapy.wrapper.rulefile.way import Way
from olera_scrapy.wrapper.workbench.enclose import block_by_css, block_by_text
from olera_scrapy.wrapper.workbench.operations import Workbench
from olera_scrapy.wrapper.workbench.sheets import Cell, Heading, Row, Sheet, spreadsheet

__all__ = [
    "Cell",
    "Example",
    "Extraction",
    "Extractor",
    "FormHint",
    "Heading",
    "LearnedExtractor",
    "PathExtractor",
    "Profile",
    "RecordExtractor",
    "Row",
    "Rule",
    "Sheet",
    "Way",
    "Workbench",
    "block_by_css",
    "block_by_text",
    "by_signatures",
    "encodings",
    "learn_extractor",
    "load_rule",
    "offer_reader",
    "offers_of",
    "parse_rule",
    "parts_of",
    "reads_data",
    "record_objects",
    "register_encoding",
    "spreadsheet",
    "with_paths",
]
