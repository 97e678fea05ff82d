"""The parts of ``benchmarks/prediction.py``."""
