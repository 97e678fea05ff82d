"""A model of the gliner package, which finds whatever labels it is asked for, as a source of candidates."""
