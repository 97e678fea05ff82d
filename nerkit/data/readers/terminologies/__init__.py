"""Terminologies: lists, tables, JSON, OBO and RRF, each read as concepts. Start at `opening`."""
