"""A network in torch as a source of candidates."""
