"""Prediction on Ray Data."""
