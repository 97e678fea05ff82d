"""Exporting a model for ONNX Runtime, and checking the export against the original."""
