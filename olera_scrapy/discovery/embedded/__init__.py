"""Rules from what pages say to machines: where the records stand, and whether to believe it or the text."""
