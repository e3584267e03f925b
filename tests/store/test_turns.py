"""Jobs that share a site's rate limit."""

from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

from olera_scrapy.store import jobs
from olera_scrapy.store.database import Database


def test_the_job_that_asks_first_does_not_get_every_turn(db_url, monkeypatch):
    with Database.open(db_url) as database:
        three = [jobs.Job(database, "shop.test", "http://shop.test/", 600) for _ in range(3)]
        for job in three:
            job.heartbeat({})
        turns = []
        for tick in range(1200):
            monkeypatch.setattr(jobs, "time", SimpleNamespace(time=lambda tick=tick: tick / 100))
            turns += [(tick, job.id) for job in three if not job.take_turn(1)]
    assert sorted(Counter(job for _, job in turns).values()) == [4, 4, 4]
    assert all(100 <= later - tick <= 110 for (tick, _), (later, _) in pairwise(turns))
