"""Sites that work only with JavaScript. Playwright is imported when the first page needs it."""
