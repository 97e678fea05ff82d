"""A language model as a source.

`source` divides each document into `parts`, and a `pool` of threads works through them. For each, `asking`
sends the `prompt` with its `examples` through `chat`. `answers` reads the reply's quotes, which
`nerkit.text.grounding` places, and `voting` turns the samples into scores.
"""
