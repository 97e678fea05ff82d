"""From a source to documents. Start at `opening`, through which everything is read.

Here are the base classes, the detection of formats, and the readers of plain text, JSON Lines, tables and
terminologies. The formats of other tools, and the published corpora, are in the plugin ``nerkit_readers``.
"""
