"""Signing in with the user's own account."""

import asyncio
from dataclasses import replace

from olera_scrapy.forms import Form, find_forms
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.page import Page
from olera_scrapy.site import same_site
from olera_scrapy.standards.credentials import loses_encryption


def login_form(page: Page) -> Form | None:
    if "password" not in page.html.lower():
        return None
    return next((form for form in find_forms(page) if form.is_login), None)


class _Unanswered(Stop):
    """The site has neither taken nor refused the password."""


class Login:
    def __init__(self, context: Context) -> None:
        self._context, self._lock = context, asyncio.Lock()
        self._page: str | None = None
        self._failure: Stop | None = None
        self._lost_in = 0
        """The session whose renewal has had its second attempt."""
        self.wanted = bool(context.options.login_user)
        self.sessions = 0
        """How often we have signed in. A page fetched in an earlier session says nothing about this one."""

    def is_wall(self, page: Reply) -> bool:
        """Whether the site asks us to sign in again."""
        return self.wanted and (page.status == 401 or login_form(page) is not None)

    async def renew(self, wall: Page, session: int) -> None:
        """Sign in again, unless another request has done so since `session`."""
        async with self._lock:
            if session != self.sessions:
                return
            try:
                await self._sign_in_again(wall)
            except _Unanswered:
                # A server may close an idle connection just as it is used. A password that has worked locks nothing.
                if not self.sessions or self._lost_in == session:
                    raise
                self._failure, self._lost_in = None, session
                await self._sign_in_again(wall)

    async def _sign_in_again(self, wall: Page) -> None:
        # The wall's token may be stale by now, as other requests have been turned away too.
        page = await self._context.channel.fetch(self._page) if self._page else wall
        if form := login_form(page):
            await self.sign_in(page, form)

    async def sign_in(self, page: Page, form: Form) -> Reply:
        """Trying a wrong password again could lock the account, so the first failure is the last attempt."""
        if self._failure:
            raise self._failure
        try:
            return await self._submit(page, form)
        except Stop as failure:
            self._failure = failure
            raise

    async def _submit(self, page: Page, form: Form) -> Reply:
        context = self._context
        filled = form.sign_in(context.options.login_user, context.options.login_password)
        submission = replace(filled, repeatable=False)
        if not same_site(context.start, submission.url):
            raise Stop(
                Reason.LOGIN, f"The login form at {page.url} sends passwords to another site. Not sent."
            )
        if loses_encryption([context.start, page.url, submission.url]):
            raise Stop(Reason.LOGIN, f"The login form at {page.url} would expose the password. Not sent.")
        try:
            answer = await context.channel.fetch(submission, page.url)
        except FetchError as error:
            raise _Unanswered(Reason.LOGIN, f"Signing in at {page.url} failed: {error}") from None
        if answer.status in (401, 403) or login_form(answer):
            raise Stop(
                Reason.LOGIN,
                f"The site refused the login at {page.url}. Check OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD.",
            )
        if answer.status >= 400 and not answer.redirected:
            raise Stop(
                Reason.LOGIN,
                f"Signing in at {page.url} failed with status {answer.status}. Try it in a browser, then run again.",
            )
        self._page = page.url
        self.sessions += 1
        context.count("logins")
        return answer
