"""What the sources that read a sentence at a time share."""
