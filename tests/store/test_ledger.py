"""The pages that one job holds, as another job sees them."""

from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Entry, Ledger


def test_a_waiting_job_looks_for_orphans_while_another_writes_and_frees_them_once_it_has_ended(db_url):
    with Database.open(db_url) as first, Database.open(db_url) as second:
        holder, waiter = (
            Job(database, "shop.example", "http://shop.example/", 600) for database in (first, second)
        )
        page = Entry("form", (("q", "sea"),), 1)
        assert Ledger(holder).lease(page)
        with first.write():
            assert Ledger(waiter).free_orphans() == (1, 0)
        assert not Ledger(waiter).lease(page)
        holder.end({}, "stopped", "stopped", pass_finished=False)
        assert Ledger(waiter).free_orphans() == (0, 1)
        assert Ledger(waiter).lease(page)
