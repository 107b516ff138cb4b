"""Plots of results and of advice."""
