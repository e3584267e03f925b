"""Going on without the browser, by the request for JSON that a page was heard to send."""
