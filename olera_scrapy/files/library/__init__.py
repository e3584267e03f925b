"""The files of libraries and reference managers: MARC 21, MARCXML and RIS, and BibTeX to write."""
