"""The sentences, tables, plots and pages of advice."""
