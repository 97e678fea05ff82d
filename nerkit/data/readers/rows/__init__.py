"""What the rows of a table stand for, whichever format holds it.

`head` finds the header, and `body` fits the rows to it. A row is then a text with other columns (`documents`,
with `columns` and `entities`), a token (`tokens`), or a record of one of the JSON formats (`records`).
"""
