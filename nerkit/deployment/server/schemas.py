"""What the routes take and give, as OpenAPI shows it. Documents are in the native format."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

_PAIRS = {
    "type": "array",
    "items": {"type": "array", "items": {"type": "integer"}, "minItems": 2, "maxItems": 2},
}
_RECORD = {
    "type": "object",
    "required": ["text"],
    "properties": {
        "text": {"type": "string"},
        "id": {"type": "string"},
        "tokens": _PAIRS,
        "sentences": _PAIRS,
        "pos": {"type": "array", "items": {"type": "string"}},
        "meta": {"type": "object"},
    },
}
# Checked by the code that reads jsonl, so that the server takes exactly what `predict` takes.
_TextOrRecord = Annotated[Any, WithJsonSchema({"oneOf": [{"type": "string"}, _RECORD]})]
EXAMPLE = '{"documents": ["Severe joint and muscle pain"]}'


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    documents: list[_TextOrRecord] = Field(examples=[["Severe joint and muscle pain"]])
    threshold: float | None = Field(None, ge=0, le=1, description="Replaces the server's for this request.")


class EntityMeta(BaseModel):
    """Each key is there only if the model writes it. A stage of your own may add others."""

    model_config = ConfigDict(extra="allow")

    concepts: list[str] = Field(
        default=[], description="The answer's id, then any next best. Empty for no concept."
    )
    concept_name: str | None = Field(default=None, description="The name of the first id.")
    concept_score: float | None = Field(default=None, description="The chance that the first id is right.")
    attributes: dict[str, bool | str] = Field(default={}, description="Flags such as negated, and choices.")
    status: str | None = Field(default=None, description="accept or review, if a precision is promised.")


class Entity(BaseModel):
    label: str
    fragments: list[tuple[int, int]] = Field(description="[start, end] in code points, the end exclusive.")
    start: int
    end: int
    text: str
    score: float
    meta: EntityMeta = Field(default_factory=EntityMeta, description="Its concept and attributes.")


class Document(BaseModel):
    id: str | None = None
    text: str
    entities: list[Entity] = Field(
        default=[], description="Missing only if a language model gave no answer. See meta.unanswered_parts."
    )
    tokens: list[tuple[int, int]] | None = None
    sentences: list[tuple[int, int]] | None = None
    pos: list[str] | None = None
    meta: dict[str, Any] = {}


class Predictions(BaseModel):
    documents: list[Document] = Field(description="One for each document of the request, in order.")


class Health(BaseModel):
    status: Literal["ok"]
    waiting: int = Field(description="Requests in the queue, not counting those that the model is reading.")
    running: int = Field(description="Requests that the model has begun and has not finished or given up.")
    running_seconds: float = Field(description="How long ago it began the oldest of those, or 0 with none.")


class Refusal(BaseModel):
    detail: str
