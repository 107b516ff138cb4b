"""Grouping the rows of a log or of totals into tests, arms and strata."""
