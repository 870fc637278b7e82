"""The chat formats that capsite speaks."""

from collections.abc import Callable
from dataclasses import dataclass

from . import chat_reply, chat_request
from .decoding import Decoder
from .encoding import bearer_headers
from .types import Endpoint, Facts, HttpRequest, Request


@dataclass(frozen=True, slots=True)
class Dialect:
    headers: Callable[[Endpoint], dict[str, str]]
    encode: Callable[[Request, Facts, Endpoint], HttpRequest]
    decoder_class: type[Decoder]

    def decoder(self, endpoint: Endpoint) -> Decoder:
        return self.decoder_class()


DIALECTS = {
    "chat": Dialect(bearer_headers, chat_request.encode, chat_reply.ChatDecoder),
}
