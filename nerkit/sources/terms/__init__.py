"""A list of terms as a source of candidates. It imports no torch."""
