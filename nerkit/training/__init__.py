"""From a config to a trained model in a run folder. Begin with ``run.py``, which has the steps in order.

The files here each serve one of those steps. The folders hold the loop, its inputs, recovery, sweeps, and the
components that the config's ``trainer`` section can name.
"""
