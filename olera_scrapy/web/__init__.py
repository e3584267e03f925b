"""The local web app: search page and rule studio."""
