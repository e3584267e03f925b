"""A bound on learning. Work is counted and not timed, so the same pages always give the same rule.

A step is about one or two microseconds of it. Outside `bounded_effort`, as in a crawl, nothing is counted.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from olera_scrapy.errors import LearnError

STEPS = 3_200_000
"""Large pages get more: one step for every two characters."""
_FOR_REFINING = 1_200_000

P = ParamSpec("P")
R = TypeVar("R")


class OutOfEffortError(LearnError):
    def __init__(self) -> None:
        super().__init__(
            "Learning reached its limit of work before it had a rule.",
            "Give fewer or shorter pages, fewer fields, or enclose one record with --enclose.",
        )


@dataclass
class _Account:
    limit: int
    spent: int = 0


_own: ContextVar[_Account | None] = ContextVar("effort", default=None)
_shared: ContextVar[_Account | None] = ContextVar("shared effort", default=None)


def spend(steps: int) -> None:
    if account := _own.get():
        account.spent += steps
        if account.spent > account.limit:
            raise OutOfEffortError


def can_refine() -> bool:
    """Whether there is room to try alternatives. The rest is kept for finishing the best so far."""
    account = _own.get()
    return account is None or account.spent < min(_FOR_REFINING, account.limit // 3)


@contextmanager
def bounded_effort(characters: int) -> Iterator[None]:
    """Count the work of learning once, from pages of this size."""
    account, shared = _Account(STEPS + characters // 2), _shared.get()
    if shared:
        account.limit -= shared.spent
    token = _own.set(account)
    try:
        spend(characters // 8)
        yield
    finally:
        _own.reset(token)
        if shared:
            shared.spent += account.spent


def with_shared_effort(learn: Callable[P, R]) -> Callable[P, R]:
    """`learn`, for several attempts at one rule. Together they may do as much work as a single one."""
    shared = _Account(0)

    def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
        token = _shared.set(shared)
        try:
            return learn(*args, **kwargs)
        finally:
            _shared.reset(token)

    return attempt
