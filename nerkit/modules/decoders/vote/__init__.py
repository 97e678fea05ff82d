"""Several decoders on one encoder: the decoder, counting its members' votes, and its form in an export."""
