"""The page on which one types a text and sees its entities."""

from collections.abc import Mapping
from functools import partial

import jinja2
from markupsafe import Markup

from nerkit.decision.calibration import Thresholds
from nerkit.printable import printable
from nerkit.reporting.html import STYLESHEET, asset
from nerkit.reporting.pages import script_hash

_asset = partial(asset, package="nerkit.deployment.server")


def render_page(colours: Mapping[str, int], cuts: Thresholds, *, needs_key: bool) -> tuple[str, str]:
    """The page, and a content security policy that lets it run its own script and reach only its server."""
    script = _asset("page.js")
    page = jinja2.Template(_asset("page.html"), autoescape=True, undefined=jinja2.StrictUndefined).render(
        # The page itself needs no key, so behind one it says nothing of the model's labels.
        labels=[] if needs_key else [(printable(label), colour) for label, colour in colours.items()],
        cuts=cuts,
        needs_key=needs_key,
        style=Markup(STYLESHEET + _asset("page.css")),
        script=Markup(script),
    )
    return page, (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; connect-src 'self'; "
        f"script-src 'sha256-{script_hash(script)}'; frame-ancestors 'none'"
    )
