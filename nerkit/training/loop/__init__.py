"""The training loop: updates, validation, checkpoints, interrupts and what it shows."""
