"""Why a download failed, in words. Twisted's own texts are reprs of nested failures."""

from olera_scrapy.standards.credentials import UNTRUSTED, is_untrusted

_WRONG_ADDRESS = {
    "DownloadConnectionRefusedError": "the connection was refused",
    "CannotResolveHostError": "there is no such host",
}
_PASSING = {
    "DownloadTimeoutError": "it took too long (DOWNLOAD_TIMEOUT)",
    "ResponseDataLossError": "the answer was cut off",
    "DownloadFailedError": "the connection broke",
}


def cause(error: BaseException | None) -> str:
    if is_untrusted(error):
        return UNTRUSTED
    if "SSL" in repr(error):
        return "no secure connection could be made"
    name = type(error).__name__
    return _WRONG_ADDRESS.get(name) or _PASSING.get(name) or f"{name}: {error}".rstrip(".: ")


def is_wrong_address(error: BaseException) -> bool:
    """Whether no web server seems to be there at all."""
    return type(error).__name__ in _WRONG_ADDRESS or "SSL" in repr(error)
