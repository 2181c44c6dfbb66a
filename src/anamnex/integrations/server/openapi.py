"""What OpenAPI says of the bodies. They bypass FastAPI's models, which are slow and quote their input in errors."""

from typing import Any

import msgspec

from anamnex.document import Document, Mention, Relation


class Note(msgspec.Struct):
    """Other keys come back in `meta`. `mentions` are read only with `keep_mentions`."""

    text: str | None
    id: str | int | None = None
    lang: str | None = None
    mentions: list[Mention] = []
    relations: list[Relation] = []


class Batch(msgspec.Struct):
    notes: list[Note | str | None]


class Results(msgspec.Struct):
    """One document a note, in order. One that could not be analysed has its `error` set."""

    documents: list[Document]


class Refusal(msgspec.Struct):
    detail: str


FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_REFUSALS = {401: "The API key is missing or wrong", 413: "Too large", 422: "Bad input", 503: "Busy; try again"}


def json_of(kind: type) -> dict[str, Any]:
    return {"application/json": {"schema": {"$ref": f"#/components/schemas/{kind.__name__}"}}}


def described(request: dict[str, Any], reply: dict[str, Any]) -> dict[str, Any]:
    """The keyword arguments that describe a route, given the content of its request and reply."""
    refusals = {status: {"description": why, "content": json_of(Refusal)} for status, why in _REFUSALS.items()}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": request}, "security": [{}, {"key": []}]},
        "responses": {200: {"content": reply}} | refusals,
    }


def components() -> dict[str, Any]:
    _, schemas = msgspec.json.schema_components([Batch, Results, Refusal], ref_template="#/components/schemas/{name}")
    return {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
