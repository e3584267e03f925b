"""From Scrapy settings and the environment to a harvest's options."""

import os
from dataclasses import fields
from difflib import get_close_matches
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from olera_scrapy.errors import InputError
from olera_scrapy.harvest.options import Options, as_share, as_switch
from olera_scrapy.hosts import read_hosts

NAMES = {f"OLERA_{field.name.upper()}": field for field in fields(Options)}
RETRIES = 5
_AT_LEAST_ONE = ("OLERA_FORM_PAGES", "OLERA_MAX_PAGES_PER_QUERY", "OLERA_LEASE_SECONDS")


def read_options(settings: BaseSettings) -> Options:
    for name in settings:
        if str(name).startswith("OLERA_") and name not in NAMES:
            nearest = get_close_matches(str(name), NAMES, n=1, cutoff=0)[0]
            raise InputError(f"There is no setting {name}. Did you mean {nearest}?")
    given: dict[str, Any] = {}
    for name, field in NAMES.items():
        value = settings.get(name, os.environ.get(name) or None)
        if value is not None:
            given[field.name] = _convert(name, value, int if field.name == "retries" else field.type)
    options = Options(**given)
    if bool(options.login_user) != bool(options.login_password):
        raise InputError(
            "A login needs both OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD. Set the other one too."
        )
    if options.coverage and options.only:
        raise InputError("A look-up does not measure the stock. Leave out either --coverage or --only.")
    try:
        read_hosts(options.allow_hosts)
    except ValueError as error:
        raise InputError(f"OLERA_ALLOW_HOSTS {error}.") from None
    return options


def is_set(settings: BaseSettings, name: str) -> bool:
    """By the project, the spider or the command line, as against Scrapy or an add-on."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"]


def retries(settings: BaseSettings, options: Options) -> int:
    if options.retries is not None:
        return options.retries
    return settings.getint("RETRY_TIMES") if is_set(settings, "RETRY_TIMES") else RETRIES


def _convert(name: str, value: object, kind: object) -> object:
    """Values from the command line and from Scrapyd are all strings."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if kind is bool:
        return as_switch(name, text)
    if kind is str:
        return text
    if name == "OLERA_COVERAGE":
        return as_share(name, text)
    least = int(name in _AT_LEAST_ONE)
    try:
        number = int(text) if kind is int else float(text)
    except ValueError:
        number = -1
    if not least <= number < 1e15:
        raise InputError(
            f"{name} is {text!r}. Set it to a {'whole ' * (kind is int)}number, {least} or more."
        )
    return number
