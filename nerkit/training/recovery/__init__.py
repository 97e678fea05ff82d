"""What ``--recover`` needs besides a checkpoint: whether it is the same run, and how older runs were made."""
