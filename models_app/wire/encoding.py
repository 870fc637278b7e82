"""Helpers that the request encoders of all dialects share."""

import json
from collections.abc import Iterable

from .errors import Code, ModelError
from .preflight import modality
from .types import (
    ANY_OBJECT,
    Base64File,
    Endpoint,
    JoinedText,
    Json,
    Media,
    Part,
    Place,
    Request,
    Text,
    TextFile,
    ToolResult,
)


def bearer_headers(endpoint: Endpoint) -> dict[str, str]:
    """Return the header with the key, if there is one, and the preset's own headers."""
    if not endpoint.key:
        auth = {}
    elif key_header := endpoint.quirks.get("key_header"):
        auth = {key_header: endpoint.key}
    else:
        auth = {"Authorization": f"Bearer {endpoint.key}"}
    return {**auth, **endpoint.quirks.get("headers", {})}


def without_empty(**values: object) -> Json:
    """Return the arguments as a dict, leaving out None and empty values. Zero and False are kept."""
    return {key: value for key, value in values.items() if value not in (None, "", [], {})}


def with_extras(body: Json, request: Request, endpoint: Endpoint) -> Json:
    """Return the body with the request's extra fields, and those that the preset adds by the start of a model's name.

    An extra field can add to an object of the body, but replaces nothing.
    """
    fields = request.extra | body
    for name, value in request.extra.items():
        if isinstance(value, dict) and isinstance(body.get(name), dict):
            fields[name] = value | body[name]
    for prefix, extra_fields in endpoint.quirks.get("body", {}).items():
        if request.model.startswith(prefix):
            fields.update(extra_fields)
    return fields


def with_unknown(encoded: Json, place: Place, *parts: Part) -> Json:
    """Add to a message or a block the unknown fields that its parts had in that place. They replace nothing."""
    for part in parts:
        for unknown in part.unknown:
            holder = encoded.get(unknown.within) if unknown.within else encoded
            if unknown.place == place and isinstance(holder, dict):
                holder.update(unknown.fields | holder)
    return encoded


def has_unknown(place: Place, parts: Iterable[Part]) -> bool:
    """Return whether any of the parts has unknown fields in that place."""
    return place in [unknown.place for part in parts for unknown in part.unknown]


def text_content(text: str, place: Place, *parts: Part, block_type: str = "text") -> str | list[Json]:
    """Return text as a plain string, or as one block if its parts have unknown fields to go on a block."""
    if has_unknown(place, parts):
        return [with_unknown({"type": block_type, "text": text}, place, *parts)]
    return text


def enforces_schema(request: Request, endpoint: Endpoint) -> bool:
    """Return whether the provider can be given the answer's schema. Messages has no mode for JSON of any shape."""
    is_shapeless = request.schema == ANY_OBJECT and endpoint.dialect == "messages"
    return bool(request.schema) and not is_shapeless and not endpoint.quirks.get("schema_in_prompt")


def system_text(request: Request, endpoint: Endpoint) -> str:
    """Return the system prompt, with the answer's schema added if the provider cannot enforce one."""
    if request.schema and not enforces_schema(request, endpoint):
        return f"{request.system}\n\nAnswer with only JSON of this schema: {json.dumps(request.schema)}".lstrip()
    return request.system


def result_text(result: ToolResult) -> str:
    """Return a tool result as text, for the dialects that cannot flag a failed call."""
    return f"Error: {result.text}" if result.is_error else result.text


def is_image(media: Media) -> bool:
    """Return True for an image and False for a PDF. Raise for other media, which only Gemini accepts."""
    if modality(media) not in ("image", "pdf"):
        raise ModelError(Code.INPUT_UNSUPPORTED, modality=modality(media))
    return modality(media) == "image"


def data_url(media: Media) -> str | Base64File:
    """Return the media as a `data:` URL, without reading a stored file."""
    prefix = f"data:{media.mime};base64,"
    if isinstance(media.data, Base64File):
        return Base64File(media.data.size, media.data.read, prefix)
    return f"{prefix}{media.data}"


def text_of(*parts: Text | Media) -> str | JoinedText | None:
    """Return the parts as one text with blank lines between them, or None if one of them is not text."""
    pieces: list[str | TextFile] = []
    for part in parts:
        if pieces:
            pieces.append("\n\n")
        if isinstance(part, Text):
            pieces.append(part.text)
        elif isinstance(part.data, TextFile):
            pieces += [f'<file name="{part.name}">\n', part.data, "\n</file>"]
        else:
            return None
    strings = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(strings) if len(strings) == len(pieces) else JoinedText(pieces)
