"""What a crawl runs: finding a template's blocks in a page, and reading their slots.

A template says where its blocks are looked for: at each tag like its first (`lists`), around a string that
the page has once (`anchors`), or anywhere in a text with no tags (`plain_text`).
"""
