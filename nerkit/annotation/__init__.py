"""Getting training data: which documents to annotate next, and labels from terms and teachers."""
