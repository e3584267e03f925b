"""What a user can set about a harvest. The setting OLERA_<NAME> sets each field."""

from dataclasses import dataclass, field

from olera_scrapy.errors import InputError

LOGIN_ADVICE = "Set OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD to your own account."
ONE_LOGIN_ONE_SITE = "A login belongs to one site, but this crawl has several. Crawl them one by one."
_TRUTH = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Options:
    db: str = field(default="olera.db", repr=False)
    rules: str = ""
    domain: str = ""
    values: str = ""
    archive: str = ""
    only: str = ""
    source: str = ""
    allow_hosts: str = ""
    max_requests: int = 0
    coverage: float = 0
    login_user: str = field(default="", repr=False)
    login_password: str = field(default="", repr=False)
    verify_certificates: bool = True
    form_pages: int = 30
    max_pages_per_query: int = 10_000
    retries: int | None = None
    max_wait: float = 600
    lease_seconds: float = 60
    browser: bool = True
    chromium: str = ""
    details: bool = True
    revalidate: bool = True
    documents: bool = False
    drop_out_of_stock: bool = False


def as_share(name: str, text: str) -> float:
    try:
        share = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise InputError(f"{name} is {text!r}. Give a share of the stock up to 1, such as 0.95 or 95%.")
    return share


def as_switch(name: str, text: str) -> bool:
    if text.lower() not in _TRUTH:
        raise InputError(f"{name} is {text!r}. Set it to 1 or 0.")
    return _TRUTH[text.lower()]
