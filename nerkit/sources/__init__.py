"""Candidate sources, which take documents and give scored candidates."""
