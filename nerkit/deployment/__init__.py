"""Putting a model to work elsewhere: exports, the server, Ray and the spaCy component."""
