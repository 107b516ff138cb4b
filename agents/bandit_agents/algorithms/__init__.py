"""One file an algorithm. Each shows its state, its choice and its update."""
