"""The ``html`` writer. The data layer cannot import this one, so an entry point registers it."""

from collections.abc import Iterable
from typing import TextIO

from overrides import override

from nerkit.data.document import Document
from nerkit.data.writers.base import DatasetWriter

_HEAD = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>Entities</title>
<style>
body {{ max-width: 1080px; margin: 24px auto; padding: 0 20px; }}
{stylesheet}</style>
</head>
<body>
"""


@DatasetWriter.register("html")
class HtmlWriter(DatasetWriter):
    """A page that draws the entities under the text, to look at. It cannot be read back."""

    suffixes = (".html", ".htm")
    shows_unanswered = True

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        # Entry points load for every command, and few need these.
        from nerkit.reporting.html import STYLESHEET, render_document
        from nerkit.reporting.marks import assign_colours

        stream.write(_HEAD.format(stylesheet=STYLESHEET))
        colours: dict[str, int] = {}
        for document in documents:
            colours = assign_colours((entity.label for entity in document.entities or ()), colours)
            stream.write(render_document(document, colours) + "\n")
        stream.write("</body>\n</html>\n")
