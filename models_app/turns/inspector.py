"""Record each request of a turn as it was sent, for the request inspector.

Every request repeats the history, so a body is cut into pieces, and a conversation stores each piece once, under its
hash. A list is stored as a chain of links. Each link names the link before it and one item, so a longer history adds
only its end.
"""

import json
from dataclasses import asdict
from hashlib import blake2b
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from models_app.core.prepared import insert, prepared
from models_app.models import Inspection, Message
from models_app.providers.calls import Trace
from models_app.providers.facts import FACT_NAMES
from models_app.providers.targets import Target
from models_app.wire.types import Base64File, JoinedText, Json


class Recorder:
    """Collect the requests of one answer, and save them when it ends."""

    def __init__(self) -> None:
        self.requests: list[Json] = []
        self.pieces: dict[str, bytes] = {}
        self.chains: dict[str, list[tuple[Any, str]]] = {}  # These are the last request's lists: items and their links.

    def add(self, trace: Trace) -> None:
        """Record one call to the model."""
        usage = trace.receipt.usage
        entry: Json = {"retries": trace.retries, "error": trace.error, "usage": usage and asdict(usage)}
        entry |= {"served_by": trace.receipt.served_by, "warnings": trace.receipt.warnings}
        if sent := trace.sent:
            packed = [[name, isinstance(part, list), self._store_field(name, part)] for name, part in sent.body.items()]
            entry["sent"] = self._store_json({"url": sent.url, "headers": sent.headers, "body": packed})
        self.requests.append(entry)

    def _store_field(self, name: str, value: Any) -> str:
        """Store a field of a request's body, a list as a chain, and return its key.

        A round repeats the tools and messages of the one before, and those are not encoded again.
        """
        if not isinstance(value, list):
            return self._store_json(value)
        chain = self.chains.setdefault(name, [])
        link = ""
        for index, item in enumerate(value):
            if index == len(chain) or chain[index][0] != item:
                chain[index:] = [(item, self._store_piece(f'["{link}","{self._store_json(item)}"]'.encode()))]
            link = chain[index][1]
        return link

    def _store_json(self, value: Any) -> str:
        """Store a JSON value as one piece, and return its key."""
        return self._store_piece(_encode(value).encode(errors="replace"))

    def _store_piece(self, piece: bytes) -> str:
        """Store a piece under its hash, and return that key."""
        key = blake2b(piece, digest_size=8).hexdigest()
        self.pieces[key] = piece
        return key

    def save(self, answer: Message, target: Target) -> None:
        """Save the requests and the model's facts, with only the pieces that the conversation lacks."""
        stored = {key for (keys,) in _stored_keys(answer.conversation_id) for key in keys.split()}
        known = ((name, fact) for name in FACT_NAMES if (fact := target.sources.get(name)))
        facts = self._store_json([{"name": name, **fact._asdict(), "date": fact.date[:10]} for name, fact in known])
        new_pieces = {key: piece for key, piece in self.pieces.items() if key not in stored}
        inspection = Inspection(
            message_id=answer.pk,
            conversation_id=answer.conversation_id,
            keys=" ".join(new_pieces),
            record={"requests": self.requests, "facts": facts},
            pieces=b"\n".join(new_pieces.values()),
        )
        insert(inspection)


@prepared
def _stored_keys(conversation_id: UUID) -> QuerySet[Inspection, tuple[str]]:
    return Inspection.objects.filter(conversation=conversation_id).values_list("keys")


def _describe(file: Base64File | JoinedText) -> str:
    """Return what is recorded in place of a file's base64 or text."""
    if isinstance(file, JoinedText):
        return "".join(piece if isinstance(piece, str) else f"[UTF-8 × {piece.size}]" for piece in file.pieces)
    return f"{file.prefix}[base64 × {file.encoded_size}]"


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_describe).encode


def read(answer: Message) -> Json:
    """Return the answer's recorded "requests" and "facts".

    Both are empty for an answer that is running, was imported, or was lost in a crash.
    """
    record: Json = {}
    pieces: dict[str, bytes] = {}
    for row in Inspection.objects.filter(conversation=answer.conversation_id):
        pieces.update(zip(row.keys.split(), bytes(row.pieces).splitlines(), strict=True))
        if row.pk == answer.pk:
            record = row.record
    if not record:
        return {"requests": [], "facts": []}

    def read_chain(link: str) -> list[Any]:
        items = []
        while link:
            link, item = json.loads(pieces[link])
            items.append(json.loads(pieces[item]))
        return items[::-1]

    def read_request(key: str) -> Json:
        sent: Json = json.loads(pieces[key])
        body = {}
        for name, is_chain, field_key in sent["body"]:
            body[name] = read_chain(field_key) if is_chain else json.loads(pieces[field_key])
        return sent | {"body": body}

    requests = [
        entry | {"sent": read_request(entry["sent"]) if "sent" in entry else None} for entry in record["requests"]
    ]
    return {"requests": requests, "facts": json.loads(pieces[record["facts"]])}
