"""Arrays in, results out. No threads and no I/O."""
