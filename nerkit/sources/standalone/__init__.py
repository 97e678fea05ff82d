"""Running a standalone export, with ONNX Runtime and neither torch nor transformers.

``deployment/export`` writes what these files read.
"""
