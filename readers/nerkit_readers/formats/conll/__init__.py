"""CoNLL columns and their dialects: the lines, what each column holds, the evidence for them, the reader."""
