"""Several models of any kind as one source of candidates."""
