"""``nerkit serve``: a predictor behind HTTP. Needs the ``serve`` extra."""
