"""Looking up a list of wanted books, by whichever way leads into the site."""
