"""What the loop reads: sentences made from documents, their order, and their batches."""
