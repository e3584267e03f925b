"""What a user can set about a harvest. The setting OLERA_<NAME> sets each field."""

from dataclasses import dataclass, field

LOGIN_ADVICE = "Set OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD to your own account."
ONE_LOGIN_ONE_SITE = "A login belongs to one site, but this crawl has several. Crawl them one by one."


@dataclass(frozen=True)
class Options:
    db: str = field(default="olera.db", repr=False)
    rules: str = ""
    domain: str = ""
    values: str = ""
    max_requests: int = 0
    login_user: str = field(default="", repr=False)
    login_password: str = field(default="", repr=False)
    form_pages: int = 30
    max_pages_per_query: int = 10_000
    retries: int | None = None
    max_wait: float = 600
    lease_seconds: float = 60
    browser: bool = True
    chromium: str = ""
    details: bool = True
    documents: bool = False
    drop_out_of_stock: bool = False
