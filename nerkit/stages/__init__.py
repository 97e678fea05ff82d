"""Stages, which follow the decision and add to the ``meta`` of each entity."""
