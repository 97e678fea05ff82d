"""The training loop, in ``trainer.py``, and its parts: updates, validation, checkpoints, signals, display."""
