"""Fitting the two models of `olera_scrapy.forms`: search form or not, and next page or not."""
