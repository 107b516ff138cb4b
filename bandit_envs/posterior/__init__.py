"""The posterior of the variants' true rates, computed from a test's results in four steps.

``comparison`` settles which rows are compared, and within which strata. ``counts`` turns them into
clicks and impressions for each stratum and variant, ``matching`` compares the variants within
strata, and ``pooling`` draws rates from the posterior. Both `advise` and the problems that replay
data build on this, so it lies below the problems.
"""
