"""From a path to the values in its files, and saying where a file is wrong. Nothing here knows of entities.

`files` finds and opens files, with `archives` and within `limits`. `json_values` and `xml_elements` stream
records, and `cells` and `literals` say what a table's cell holds. `downloads` and `hub` are for files that
come from the network. Every error and warning about data goes through `problems`.
"""
