"""Keeping the keys in a script's addresses out of messages, and out of Scrapy's log."""

import logging
from collections import deque
from urllib.parse import quote, unquote_plus

from olera_scrapy.sources.api.request import SECRET, ApiRequest
from olera_scrapy.sources.overheard.requests import secret_places

_REMEMBERED = 200
# A shorter one could stand in a message by chance.
_SHORTEST = 6


class Secrecy(logging.Filter):
    def __init__(self) -> None:
        super().__init__()
        self._secrets: deque[str] = deque(maxlen=_REMEMBERED)

    def learn(self, url: str) -> None:
        if "?" not in url:
            return
        request = ApiRequest(url)
        values = request.parameters()
        written = {pair.partition("=")[2] for pair in url.partition("?")[2].split("&")}
        for place in secret_places(request):
            if place.startswith("/query") and len(value := str(values[place])) >= _SHORTEST:
                forms = {
                    value,
                    quote(value, safe=""),
                    *(one for one in written if unquote_plus(one) == value),
                }
                self._secrets.extend(forms.difference(self._secrets))
        # A logger's filter does not see the records of the loggers beneath it.
        for handler in logging.root.handlers if self._secrets else ():
            handler.addFilter(self)

    def hidden(self, text: str) -> str:
        for secret in tuple(self._secrets):
            text = text.replace(secret, SECRET)
        return text

    def filter(self, record: logging.LogRecord) -> bool:
        if (hidden := self.hidden(message := record.getMessage())) != message:
            record.msg, record.args = hidden, ()
        return True
