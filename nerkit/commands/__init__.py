"""The subcommands, grouped as in `nerkit.api`, which does their work. They only parse and print.

To add one, read `declaring.py`, and list it in `main.py`.
"""
