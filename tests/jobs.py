"""The input of a bulk job, and its output made comparable."""

import json

from tests.tiny import AWKWARD

LINES = [
    json.dumps({"id": str(number), "text": AWKWARD[number % 7].text, "ward": number}) + "\n"
    for number in range(20)
]


def entities(output):
    """Without the scores, whose last digit depends on the batch."""
    records = map(json.loads, output.splitlines())
    return [record | {"entities": [e | {"score": 0} for e in record["entities"]]} for record in records]
