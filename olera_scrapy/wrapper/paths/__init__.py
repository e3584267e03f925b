"""Rules that read data by paths. Only `extractor` knows that the data comes from a page."""
