"""Lists and objects in the cells of CSV and Excel: as JSON, or as Python and NumPy print them."""

import ast
import json
import re
import warnings
from typing import Any

from nerkit.data.io.cells import as_json_value

_PIECE = re.compile(
    r"""
      (?P<noise>\s+ | ,\s*dtype=(?:\w+|'[^']*') | ,\s*shape=\([\d, ]*\))
    | (?P<opener>[\[{(] | (?:np\.\w+|array|list)\()
    | (?P<closer>[\]})])
    | (?P<separator>[,:])
    | (?P<missing>nan\b)
    | (?P<value>u?'(?:[^'\\]|\\.)*+' | u?"(?:[^"\\]|\\.)*+" | -?\d[\d.]*(?:e[-+]?\d+)? | None | True | False)
    | (?P<other>.)
    """,
    re.VERBOSE | re.DOTALL,
)
_SHORTENED = re.compile(r"""['"\d],?\s+\.\.\.,?\s+['"\d]""")


def looks_nested(cell: Any) -> bool:
    """Whether a cell is a list or an object, or is text that starts like one."""
    return cell.lstrip()[:1] in ("[", "{") if isinstance(cell, str) else isinstance(cell, list | dict)


def is_nested(cell: Any) -> bool:
    """Whether a cell holds a list or an object, or a long list that NumPy printed without its middle."""
    is_shortened = isinstance(cell, str) and looks_nested(cell) and bool(_SHORTENED.search(cell))
    return is_shortened or isinstance(parse_nested(cell), list | dict)


def parse_nested(cell: Any) -> Any:
    """The list or object that a cell spells. Any other cell comes back as it is."""
    if not isinstance(cell, str) or not looks_nested(cell):
        return cell
    try:
        return json.loads(cell, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of a backslash that escapes nothing.
            value = ast.literal_eval(_as_python(cell))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell
    return cell if isinstance(value, set) else as_json_value(value)


def _as_python(cell: str) -> str:
    """NumPy's spelling as Python's: ``array(['a' 'b'], dtype=object)`` becomes ``(['a','b'])``.

    NumPy prints no commas, and without them Python would join the strings into one.
    """
    pieces = []
    follows_value = False
    for found in _PIECE.finditer(cell):
        kind = found.lastgroup
        if kind == "other":
            raise ValueError("not a literal")
        if kind == "noise":
            continue
        if follows_value and kind not in ("closer", "separator"):
            pieces.append(",")
        pieces.append("None" if kind == "missing" else found[0][-1] if kind == "opener" else found[0])
        follows_value = kind not in ("opener", "separator")
    return "".join(pieces)
