"""Finding the faults of an agent while it is traced or played."""
