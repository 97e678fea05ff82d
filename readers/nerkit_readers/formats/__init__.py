"""A module or a folder for each file format. What their readers share is in `fields`."""
