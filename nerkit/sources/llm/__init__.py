"""A language model as a source.

`source` divides each document into `parts`. For each, `asking` sends the `prompt` to the `server`, unless the
`cache` has the reply. `answers` reads the reply's quotes, `nerkit.text.grounding` places them, and `voting`
turns the samples into scores.
"""
