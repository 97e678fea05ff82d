"""One detector, run once: the decoder, and its form in a standalone export."""
