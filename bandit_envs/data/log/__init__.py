"""A log, which has a row for each impression or event."""
