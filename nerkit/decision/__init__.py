"""The decision, which turns candidates into entities, and its fitting to validation data."""
