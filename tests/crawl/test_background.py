import asyncio
import threading

import pytest

from olera_scrapy.harvest.background import in_background


def test_the_wait_for_a_computation_can_be_cancelled_and_its_thread_holds_up_no_exit():
    release, threads = threading.Event(), []

    def work():
        threads.append(threading.current_thread())
        release.wait(30)

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(in_background(work), 0.2))
    assert threads[0].is_alive() and threads[0].daemon
    release.set()
    threads[0].join()


def test_its_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        asyncio.run(in_background(lambda: 1 / 0))
