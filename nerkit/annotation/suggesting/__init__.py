"""Choosing the documents to annotate next: which may be chosen, what each is worth, and the choice."""
