"""What the algorithms share: counts, means, ridge regression."""
