"""A few invented documents with every awkward shape of entity."""

import re

from nerkit.data.document import Document, Entity

_ANNOTATED = {
    "Severe joint and muscle pain after aspirin .": [
        ("ADR", "Severe joint", "pain"),
        ("ADR", "Severe", "muscle pain"),
        ("Part", "joint"),
        ("Part", "muscle"),
        ("Drug", "aspirin"),
    ],
    "My left knee was swollen and stiff on ibuprofen , and the left knee pain went on for weeks .": [
        ("ADR", "left knee", "swollen"),
        ("ADR", "left knee", "stiff"),
        ("Part", "left knee"),
        ("Drug", "ibuprofen"),
    ],
    "Mild rash on the arms and legs": [("ADR", "Mild", "on the", "legs"), ("ADR", "Mild rash on the arms")],
    "Nothing happened after hydrochlorothiazideandtriamterenetablets": [],
    "a": [],
}


def sample_documents() -> list[Document]:
    documents = []
    for text, annotations in _ANNOTATED.items():
        entities = [
            Entity(label, tuple(_place(text, part) for part in parts)) for label, *parts in annotations
        ]
        tokens = [match.span() for match in re.finditer(r"\S+", text)]
        tags = ["long" if end - start > 4 else "short" for start, end in tokens]
        documents.append(Document(text, entities, tokens=tokens, pos=tags))
    return documents


def _place(text: str, part: str) -> tuple[int, int]:
    return text.index(part), text.index(part) + len(part)
