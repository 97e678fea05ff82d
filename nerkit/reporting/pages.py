"""Filling in a page that fetches nothing and runs no script but its own."""

import base64
import hashlib
import json
from typing import Any

import jinja2
from markupsafe import Markup

from nerkit.printable import printable
from nerkit.reporting.html import STYLESHEET, asset


def render_page(name: str, data: Any, **values: Any) -> str:
    """The template ``name.html`` with the script ``name.js``, in the report's style.

    Args:
        name: Names the two assets.
        data: What the script gets, as JSON.
        values: What the template gets. Text in them is escaped.
    """
    script = asset("download.js") + asset(f"{name}.js")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_tidy,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = lambda rate, sign="": f"{100 * rate:{sign}.1f}"
    environment.filters["count"] = "{:,}".format
    return environment.from_string(asset(f"{name}.html")).render(
        **values,
        style=Markup(STYLESHEET + asset("report.css")),
        script=Markup(script),
        script_hash=script_hash(script),
        # Without "<", nothing in the data can end the element that holds it.
        data=Markup(json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")),
    )


def script_hash(script: str) -> str:
    """The digest by which a content security policy allows this script."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _tidy(value: Any) -> Any:
    return printable(value) if type(value) is str else value
