from contextlib import ExitStack

import pytest

from tests.support.crawling import Workplace


@pytest.fixture
def work(tmp_path):
    return Workplace(tmp_path)


@pytest.fixture
def serve():
    """Opens a shop until the test ends."""
    with ExitStack() as stack:
        yield lambda shop: stack.enter_context(shop.open())
