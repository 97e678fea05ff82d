"""What the commands do, as functions. A command parses its arguments, calls one of these and prints."""
