"""The look that all plots and pages share."""
