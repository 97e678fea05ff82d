"""A token classifier of the transformers library as a source of candidates.

`tagging` does all but run the network, which `source` does in torch and `exported` on ONNX Runtime.
"""
