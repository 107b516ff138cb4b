"""The tables, plots and pages of simulations."""
