"""The impressions and clicks of each variant, from a report or summed from a log."""
