"""One rule file a site. This module lets the egg for Scrapyd carry them."""
