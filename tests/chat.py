"""A language model for tests: a script that knows a few words."""

import re

import nerkit
from benchmarks.accuracy.scripted_server import Response, completion, listing, scripted_server, text_of

__all__ = ["Response", "completion", "listing", "scripted_server", "text_of"]

LABELS = {"Drug": "the name of a medicine", "ADR": "a side effect"}
KNOWN = {"lipitor": "Drug", "aspirin": "Drug", "rash": "ADR", "nausea": "ADR"}


def item(label, *fragments, context="", **attributes):
    entity = {"label": label, "fragments": list(fragments), "context": context}
    return entity | {"attributes": attributes} if attributes else entity


def knowing(request):
    """Lists each mention of a known word, and refuses a text with "secret" in it."""
    if "secret" in text_of(request):
        return completion(None, refusal="I cannot help with that.")
    words = re.findall(r"\w+", text_of(request).lower())
    return listing(item(KNOWN[word], word) for word in words if word in KNOWN)


def error(status, message="Failed.", **headers):
    return Response({"error": {"message": message}}, status, headers)


def build_llm(folder, examples=None, **source):
    variables = {"labels": LABELS, "name": "scripted", "examples": examples}
    overrides = {f"source.{key}": value for key, value in source.items()}
    nerkit.build("llm", folder, variables=variables, overrides=overrides)
    return folder


def found_in(document):
    return document.entities and [(entity.label, entity.text) for entity in document.entities]
