"""Attribute heads, which read an entity in its sentence and say, for example, whether it is negated."""
