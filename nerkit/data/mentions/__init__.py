"""From what a file says about its entities, as offsets or as tags, to entities that are checked.

Readers call `offsets` and `tags`. The others find out how a file's offsets were meant: `counting` in which
unit, `ends` whether the ends are inclusive, and `quotes` what to do where the quoted text disagrees.
`unplaced` tells which entities have no offsets at all.
"""
