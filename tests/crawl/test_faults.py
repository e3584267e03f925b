"""Nothing is lost, and nothing goes too far, whatever the site or the machine does."""

import gzip
import random
import resource
import signal
import subprocess
import time
from collections import Counter
from itertools import pairwise

import pytest

from tests.support.crawling import Workplace, figure
from tests.support.processes import OLERA, olera, wait_for
from tests.support.shop import CHECKS, Answer, FixedShop, Shop, links, make_books, redirect


class FaultyShop(Shop):
    """`faults` maps a page number to what is answered for it, one by one, before the page itself."""

    def __init__(self, faults, books=57, **options):
        super().__init__(books, **options)
        self.faults = {page: iter(answers) for page, answers in faults.items()}

    def search(self, call):
        good = super().search(call)
        fault = next(self.faults.get(int(call.fields.get("page", 1)), iter(())), good)
        return Answer(good.body, cut=True) if fault == "cut" else fault


def test_passing_faults_are_retried(work, serve):
    faults = {2: [None], 3: ["cut"], 4: [Answer(status=502), Answer(status=503)], 5: [Answer(status=500)]}
    shop = serve(FaultyShop(faults))
    work.teach(shop)
    summary = work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert figure(summary, "Retries") == 5
    assert "Complete" in summary


def test_a_time_out_is_retried(work, serve):
    class Sleepy(Shop):
        def search(self, call):
            self.delay = 3 if len(self.searches) == 2 else 0
            return super().search(call)

    shop = serve(Sleepy(30))
    work.teach(shop)
    assert figure(work.crawl(shop.url, DOWNLOAD_TIMEOUT=1.5), "Retries") >= 1
    assert work.isbns() == shop.isbns


def test_retry_after_closes_the_site(work, serve):
    shop = serve(FaultyShop({2: [Answer(status=429, headers={"Retry-After": "2"})]}, 30))
    work.teach(shop)
    work.crawl(shop.url)
    assert shop.searches[2].time - shop.searches[1].time >= 2
    assert work.isbns() == shop.isbns


def test_a_long_retry_after_stops_this_run_and_the_next(work, serve):
    shop = serve(FaultyShop({2: [Answer(status=503, headers={"Retry-After": "7200"})]}))
    work.teach(shop)
    assert "asks for a pause" in work.crawl(shop.url, status=1)
    sent = len(shop.calls)
    assert "asks for a pause" in work.crawl(shop.url, status=1)
    assert len(shop.calls) == sent


def test_crawl_delay_is_honoured(work, serve):
    shop = serve(Shop(30))
    shop.robots = "User-agent: *\nCrawl-delay: 0.4\n"
    work.teach(shop)
    work.crawl(shop.url)
    assert shop.searches[-1].time - shop.searches[0].time >= 0.7


def test_a_page_that_keeps_failing_is_reported_and_tried_in_the_next_run(work, serve):
    shop = serve(FaultyShop({3: [Answer(status=502)] * 99}))
    shop.hits = lambda fields: [] if fields["q"] else shop.books
    work.teach(shop)
    summary = work.crawl(shop.url, OLERA_RETRIES=0)
    assert "Incomplete" in summary
    assert figure(summary, "Failed pages") == 1
    assert "page=3" in olera("report", "--db", work.db).stdout
    shop.faults.clear()
    assert "Complete" in work.crawl(shop.url)
    assert work.isbns() == shop.isbns


def test_a_block_page_stops_the_site(work, serve):
    captcha = Answer(
        '<title>Are you a robot?</title><p>Complete the CAPTCHA.<div class="g-recaptcha"></div>', 403
    )
    shop = serve(FaultyShop({3: [captcha] * 9}))
    work.teach(shop)
    assert "turns the crawler away" in work.crawl(shop.url, status=1)
    assert len(shop.searches) <= 4


@pytest.mark.slow
def test_sigkill_at_random_moments_repeats_only_the_pages_in_flight(tmp_path, db_url, serve):
    work, shop, draw, kills = Workplace(tmp_path, db_url), serve(Shop(597, delay=0.01)), random.Random(7), 4
    work.teach(shop)
    for _ in range(kills):
        crawler, goal = work.start(shop.url), len(shop.searches) + draw.randrange(1, 10)
        wait_for(lambda goal=goal: len(shop.searches) >= goal)
        time.sleep(draw.random() * 0.03)
        crawler.kill()
        crawler.communicate()
    assert "Complete" in work.crawl(shop.url)
    assert sorted(listing.values["isbn"] for listing in work.listings()) == sorted(shop.isbns)
    assert len(shop.searches) <= 60 + kills


@pytest.mark.slow
def test_sigkill_among_word_queries_and_detail_pages_loses_nothing(work, serve):
    shop, draw = serve(Shop(80, layout=links, blank=False, cap=20, delay=0.01)), random.Random(3)
    for _ in range(3):
        crawler, goal = work.start(shop.url), len(shop.calls) + draw.randrange(15, 35)
        wait_for(lambda goal=goal: len(shop.calls) >= goal)
        crawler.kill()
        crawler.communicate()
    work.crawl(shop.url)
    assert work.isbns() == shop.shown
    assert len(shop.shown) >= 75
    repeats = Counter(
        (call.path, *call.fields.items()) for call in shop.calls if call.path.startswith(("/book", "/s"))
    )
    assert repeats.total() - len(repeats) <= 3 * 5


def test_ctrl_c_stops_cleanly_and_the_next_run_resumes(work, serve):
    shop = serve(Shop(297, delay=0.05))
    work.teach(shop)
    crawler = work.start(shop.url)
    wait_for(lambda: len(shop.searches) >= 3)
    crawler.send_signal(signal.SIGINT)
    output = crawler.communicate(timeout=60)[0]
    assert (crawler.returncode, "Traceback" in output) == (130, False), output
    assert "Interrupted" in output
    shop.delay = 0
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert len(shop.searches) <= 31


def limited(work, shop, limit, size):
    command = [*OLERA, *work.arguments([shop.url], {})]
    return subprocess.run(
        command,
        cwd=work.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
    )


@pytest.mark.slow
def test_a_full_disk_stops_with_a_message_and_the_next_run_resumes(work, serve):
    shop = serve(Shop(600))
    work.teach(shop)
    full = limited(work, shop, resource.RLIMIT_FSIZE, 1_500_000)
    assert (full.returncode, "Traceback" in full.stderr) == (1, False), full.stdout + full.stderr
    assert "Free some disk space" in full.stdout + full.stderr
    assert 0 < len(work.books()) < 600
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns


@pytest.mark.slow
def test_a_lost_database_stops_with_a_message_and_the_next_run_resumes(
    tmp_path, postgres, postgres_url, serve
):
    work, shop = Workplace(tmp_path, postgres_url), serve(Shop(297, delay=0.05))
    work.teach(shop)
    crawler = work.start(shop.url)
    wait_for(lambda: len(shop.searches) >= 3)
    postgres.stop()
    try:
        output = crawler.communicate(timeout=90)[0]
    finally:
        postgres.start()
    assert (crawler.returncode, "Traceback" in output) == (1, False), output
    assert "Check that the server is running" in output
    shop.delay = 0
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns


MONSTERS = {
    "large": lambda: Answer(b" " * (17 << 20)),
    "bomb": lambda: Answer(gzip.compress(b" " * (8 << 20)) * 200, headers={"Content-Encoding": "gzip"}),
    "deep": lambda: Answer("<font>" * 100_000),
    "loop": lambda: redirect("/search?q=life"),
}


@pytest.mark.slow
@pytest.mark.parametrize("monster", MONSTERS)
def test_a_page_past_a_limit_is_refused_under_a_memory_cap(work, serve, monster):
    class Monstrous(Shop):
        def search(self, call):
            self.victim = getattr(self, "victim", None) or (len(self.searches) > 3 and call.fields)
            return (
                MONSTERS[monster]() if call.fields in (self.victim, {"q": "life"}) else super().search(call)
            )

    shop = serve(Monstrous(60, blank=False))
    work.teach(shop)
    done = limited(work, shop, resource.RLIMIT_DATA, 700 << 20)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stdout + done.stderr
    assert figure(done.stdout, "Past a limit") >= 1
    assert "Incomplete" in done.stdout
    assert len(work.books()) >= 58


def test_endless_paging_ends(work, serve):
    class Endless(Shop):
        def results(self, fields):
            number = int(fields.get("page", 1))
            fresh = self.layout(make_books(5, seed=number)) + self.next_link(fields, number + 1)
            return "<p>No results found.</p>" if fields["q"] else fresh

    shop = serve(Endless())
    work.teach(shop)
    assert "OLERA_MAX_PAGES_PER_QUERY" in work.crawl(shop.url, OLERA_MAX_PAGES_PER_QUERY=8)
    assert max(int(call.fields.get("page", 1)) for call in shop.searches) == 8


def test_a_next_link_that_repeats_the_page_ends(work, serve):
    class Stuck(Shop):
        def results(self, fields):
            return self.layout(self.books) + self.next_link(fields, int(fields.get("page", 1)) + 1)

    shop = serve(Stuck(10))
    work.teach(shop)
    work.crawl(shop.url)
    assert len(shop.searches) < 60


def test_a_calendar_ends(work, serve):
    class Calendar(Shop):
        def answer(self, call):
            day = len(self.calls)
            return Answer(
                f'<a href="/events/{day}">Next day</a> <a href="/events?month={day}">Next month</a>'
            )

    shop = serve(Calendar())
    assert "No search form" in work.crawl(shop.url, status=1, OLERA_FORM_PAGES=12)
    assert len(shop.calls) <= 13


@pytest.mark.parametrize("route", ["link", "redirect", "action", "next", "file"])
def test_nothing_leaves_the_site(work, serve, route):
    other = serve(Shop())
    away = (work.folder / "rules/shop.toml").as_uri() if route == "file" else f"{other.url}search?page=2"

    class Leaky(Shop):
        def form(self, call):
            leak = {"link": f'<a href="{other.url}find">Advanced search</a>', "action": Shop.form(self, call)}
            return super().form(call) + leak.get(route, "").replace('"/search"', f'"{away}"')

        def next_link(self, fields, number):
            return f'<a href="{away}">Next</a>' if route == "next" else super().next_link(fields, number)

        def search(self, call):
            leaves = route in ("redirect", "file") and "page" in call.fields
            return redirect(away) if leaves else super().search(call)

    shop = serve(Leaky(20))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.books()
    assert not other.calls
    assert not any(listing.page.startswith("file:") for listing in work.listings())


@pytest.mark.slow
def test_a_slow_site_does_not_hold_up_the_others(work, serve):
    slow, quick = serve(Shop(30, delay=1.5)), serve(Shop(97))
    work.teach(slow, "slow"), work.teach(quick, "quick")
    work.crawl("slow", "quick")
    assert quick.searches[-1].time < slow.searches[-1].time
    assert len(quick.searches) == 10 + CHECKS


@pytest.mark.slow
def test_jobs_on_one_site_share_the_ledger_and_the_rate_limit(tmp_path, db_url, serve):
    work, shop, delay = Workplace(tmp_path, db_url), serve(Shop(250, blank=False, cap=20)), 0.1
    work.teach(shop)
    jobs = [work.start(shop.url, DOWNLOAD_DELAY=delay) for _ in range(3)]
    wait_for(lambda: sum(call.path == "/find" for call in shop.calls) >= 3 and len(shop.searches) >= 25)
    jobs[0].kill()
    outputs = [job.communicate(timeout=200)[0] for job in jobs]
    assert [job.returncode for job in jobs[1:]] == [0, 0], outputs
    assert all(figure(output, "Pages") for output in outputs[1:])
    assert work.isbns() == shop.shown
    assert len(shop.shown) >= 230
    asked = Counter(tuple(call.fields.items()) for call in shop.searches)
    # Only a control or two of each job, and what the killed one had in flight, is asked again.
    assert asked.total() - len(asked) <= 3 * 2 + 2
    gaps = [later.time - call.time for call, later in pairwise(shop.calls)]
    assert sum(gaps) / len(gaps) >= 0.95 * delay


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--documents"]])
@pytest.mark.parametrize("monster", ["large", "deep"])
def test_a_linked_page_past_a_limit_is_named_and_costs_no_other(work, serve, monster, options):
    shop = serve(FixedShop({"/book/0": MONSTERS[monster]()}, 8, layout=links))
    assert f"{shop.url}book/0 " in work.crawl(shop.url, *options)
    assert len(work.listings()) == 8 - len(options)
