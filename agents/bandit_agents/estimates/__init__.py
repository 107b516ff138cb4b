"""What several algorithms share: counts, the scale of the rewards, ridge regression, the index."""
