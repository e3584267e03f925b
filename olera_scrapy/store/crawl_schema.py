"""The tables that hold a crawl's state. Times are seconds since the epoch."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
)

from olera_scrapy.store.schema import metadata

sites = Table(
    "sites",
    metadata,
    Column("name", Text, primary_key=True),
    Column("start", Text, nullable=False),
    Column("pass_number", Integer, nullable=False),
    Column("pass_started", Double, nullable=False),
    Column("pass_finished", Boolean, nullable=False),
    # False once the site has been crawled from two start URLs, which may lead to different catalogues.
    Column("one_start", Boolean, nullable=False),
    # Counts changes to the site's pages, so that a job can ask for those that it has not seen.
    Column("sequence", BigInteger, nullable=False),
    # No job sends a request before this time: the shared rate limit, and Retry-After.
    Column("not_before", Double, nullable=False),
    Column("coverage", Double),
    Column("health", Text),
    # A learned or repaired rule, where the rules folder cannot be written.
    Column("rule", Text),
)

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("site", Text, ForeignKey("sites.name"), nullable=False, index=True),
    Column("pass_number", Integer, nullable=False),
    Column("host", Text, nullable=False),
    Column("process", Integer, nullable=False),
    Column("started", Double, nullable=False),
    # A job holds its pages until this time, and keeps pushing it back while it lives.
    Column("lease_until", Double, nullable=False),
    Column("ended", Double),
    Column("stop_reason", Text),
    Column("message", Text),
    Column("counts", JSON, nullable=False),
)

forms = Table(
    "forms",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    Column("key", Text, primary_key=True),
    Column("page", Text, nullable=False),
    Column("method", Text, nullable=False),
    Column("action", Text, nullable=False),
    # A list of [control, label, concept].
    Column("controls", JSON, nullable=False),
)

pages = Table(
    "pages",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    # A result page has a form, a query and a number; a detail page has only a URL.
    Column("form", Text),
    Column("query", Text),
    Column("number", Integer),
    Column("url", Text),
    Column("state", Text, nullable=False),
    Column("job", Integer),
    Column("sequence", BigInteger, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("outcome", Text),
    Column("error", Text),
    Column("total", BigInteger),
    # The keys of the page's listings, 8 bytes each.
    Column("listings", LargeBinary),
    Column("new_listings", Integer, nullable=False),
    Column("requests", Integer, nullable=False),
    Column("more", Boolean, nullable=False),
    # The request for the next page.
    Column("following", Text),
    # The keys that they had earlier in the pass, when the rule had other fields.
    Column("former", LargeBinary),
    Index("pages_by_sequence", "site", "sequence"),
    Index("pages_by_state", "site", "state"),
)

samples = Table(
    "samples",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("site", Text, ForeignKey("sites.name"), nullable=False, index=True),
    Column("url", Text, nullable=False),
    Column("fetched", Double, nullable=False),
    # UTF-8, compressed with zlib.
    Column("html", LargeBinary, nullable=False),
)

labels = Table(
    "labels",
    metadata,
    Column("label", Text, primary_key=True),
    Column("concept", Text, nullable=False),
    Column("source", Text, nullable=False),
)

concept_values = Table(
    "concept_values",
    metadata,
    Column("concept", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    Column("source", Text, nullable=False),
    sqlite_with_rowid=False,
)

oai_records = Table(
    "oai_records",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    # A hash of the record's OAI identifier.
    Column("identifier", BigInteger, primary_key=True, autoincrement=False),
    # The key of a listing that the record has stood for, or 0 if it was met without one.
    Column("listing", BigInteger, primary_key=True, autoincrement=False),
    # The last pass that met the record.
    Column("pass_number", Integer, nullable=False),
    # 1 while it stands for that listing.
    Column("stands", Integer, nullable=False),
)

oai_harvests = Table(
    "oai_harvests",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    Column("name", Text, primary_key=True),
    Column("pass_number", Integer, primary_key=True, autoincrement=False),
    # The responseDate of the first page, by the server's clock.
    Column("began", Text, nullable=False),
    # The stop reason, once the list has been read to its end.
    Column("reason", Text),
)

lookups = Table(
    "lookups",
    metadata,
    Column("site", Text, primary_key=True),
    # The ISBN, or else the words of the title and the surname.
    Column("wanted", Text, primary_key=True),
    # "found", "not stocked" or "failed".
    Column("result", Text, nullable=False),
    Column("cause", Text, nullable=False),
    # When the latest look-up that wanted the book began, and the latest that got as far as its turn.
    Column("asked_at", Double, nullable=False),
    Column("tried_at", Double),
)

copies = Table(
    "copies",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    # The key of the ledger's page that it was fetched for, and a hash of its URL.
    Column("entry", BigInteger, primary_key=True, autoincrement=False),
    Column("address", BigInteger, primary_key=True, autoincrement=False),
    # The last pass that fetched it whole.
    Column("pass_number", Integer, nullable=False),
    # Its content type, and its ETag or Last-Modified.
    Column("headers", JSON, nullable=False),
    # Compressed with zlib.
    Column("body", LargeBinary, nullable=False),
)

stamps = Table(
    "stamps",
    metadata,
    Column("site", Text, ForeignKey("sites.name"), primary_key=True),
    # The key of a record's own page in the ledger.
    Column("entry", BigInteger, primary_key=True, autoincrement=False),
    # As they were when it was last read whole: its time in the sitemap, and the fingerprint of the rule.
    Column("lastmod", BigInteger, nullable=False),
    Column("rule", Text, nullable=False),
    Column("pass_number", Integer, nullable=False),
    Column("read_at", Double, nullable=False),
)
