"""brat stand-off: which annotation files belong to which text, what their lines say, and the reader."""
