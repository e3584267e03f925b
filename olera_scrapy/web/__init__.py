"""The web app of `olera serve`: the search page, the site pages and the rule studio."""
