"""From a file, a DataFrame or an array to a table of cells, whatever its shape means."""
